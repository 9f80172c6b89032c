from services.debug_worker.protocol.model import Check, Rule
from services.debug_worker.protocol.rules import MAX_HITS, apply_rules

ENDLESS = r"^(a|aa)+\1$"


def test_a_rule_that_would_run_for_ever_finds_nothing_and_the_others_go_on():
    rules = [
        Rule(id="endless", checks=[Check(query=ENDLESS), Check(query=ENDLESS, absent=True)]),
        Rule(id="there", checks=[Check(query="a!")]),
        Rule(id="missing", checks=[Check(query="b", absent=True)]),
    ]
    hits = apply_rules(rules, {"a.js": "\n" + "a" * 200 + "!"})
    assert {name: hit.line for name, hit in hits.items()} == {"there": 2, "missing": None}


def test_rules_that_all_fire_do_not_flood_a_job():
    rules = [Rule(id=str(number), checks=[Check(query="a")]) for number in range(3000)]
    assert len(apply_rules(rules, {"a.js": "a"})) == MAX_HITS
