"""The figures, and a contact sheet of the pages."""

from pathlib import Path
from statistics import mean

from jinja2 import Environment

from benchmarks.quality.building import WITH, WITHOUT
from benchmarks.quality.judging import verdict_key


def summary(results, verdicts):
    for version in (WITHOUT, WITH):
        pages = [result[version] for result in results]
        met = [verdicts[verdict_key(result, version)]["met"] for result in results]
        judged = len(met) - met.count(None)
        yield (
            f"{version}: {met.count(True)} of {judged} judged wishes met. Means: "
            f"grade {_mean(pages, 'grade', '.1f')}, {_mean(pages, 'calls', '.1f')} calls, "
            f"{_mean(pages, 'tokens', ',.0f')} tokens, "
            f"cost in dollars {_mean(pages, 'cost', '.3f')}, "
            f"{_mean(pages, 'seconds', '.0f')} s."
        )
    finals = {result["name"]: verdicts[verdict_key(result, WITH)] for result in results}
    silent = [name for name, v in finals.items() if v["met"] is False and not v["owned_up"]]
    yield f"Unmet, and the reply did not say so: {', '.join(silent) or 'none'}."
    unrevised = [r for r in results if r[WITH]["grade"] is not None and not r["revisions"]]
    for measure in ("cost", "tokens"):
        if unrevised and all(r[WITH][measure] for r in unrevised):
            before, after = (sum(r[v][measure] for r in unrevised) for v in (WITHOUT, WITH))
            added = after / before - 1
            yield f"On {len(unrevised)} unrevised pages, review added {added:.0%} in {measure}."


def contact_sheet(results, verdicts):
    template = Path(__file__).with_name("contact_sheet.html").read_text("utf-8")
    rows = [
        (
            result,
            {
                key: (result[v], verdicts[key])
                for v in (WITHOUT, WITH)
                for key in [verdict_key(result, v)]
            },
        )
        for result in results
    ]
    sheet = Environment(autoescape=True).from_string(template)
    return sheet.render(rows=rows, summary=list(summary(results, verdicts)))


def _mean(pages, measure, style):
    known = [page[measure] for page in pages if page[measure] is not None]
    return format(mean(known), style) if known else "unknown"
