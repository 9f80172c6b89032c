import ast
from pathlib import Path

from shared.db.tables import metadata

ROOT = Path(__file__).parents[3]
# A module or a package, and the tables that it alone writes.
OWNERS = {
    "shared/jobs/": "jobs events event_pictures event_tallies attachments draft_files screenshots "
    "best_files page_views clips handouts diffs commit_proposals slugs outbox deployments "
    "summaries",
    "shared/pages/": "pages page_files page_versions",
    "shared/moderation/": "blocks moderation_log moderation_cases reports bulk_undos "
    "bulk_undo_steps",
    "shared/play/": "play_people play_tickets play_scores play_lists play_rows play_games "
    "play_additions play_log play_presence play_posts",
    "shared/erasures.py": "erasures",
    "shared/notices.py": "notices",
    "shared/model_calls.py": "model_calls",
    "shared/reservations.py": "reservations",
    "shared/models.py": "model_menu model_choices",
    "shared/prompt_flow.py": "prompt_flows",
    "shared/debug_protocol.py": "protocol_head protocol_items protocol_log",
    "shared/site/mirror.py": "site_state site_trees site_blobs",
    "shared/site/page_checks.py": "page_checks page_reports",
    "shared/site/page_orders.py": "page_orders",
    "shared/stories.py": "stories story_parts",
    "shared/protocol_cases.py": "protocol_cases",
    "services/gateway/web/logins.py": "logins",
    "services/gateway/discord_bot/channels.py": "channels answered_messages",
    "services/gateway/discord_bot/first_start.py": "discord_bots",
    "services/gateway/discord_bot/results.py": "public_site_notices",
}
# They may join any tables, and write none.
READERS = ("services/gateway/reports/", "shared/spending.py")
WRITING = {"insert", "update", "delete", "upsert", "text"}


def sources():
    for package in ("services", "shared", "sportello"):
        for path in (ROOT / package).rglob("*.py"):
            yield path.relative_to(ROOT).as_posix(), list(ast.walk(ast.parse(path.read_bytes())))


def imports(nodes):
    """Each as a dotted name."""
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (module + alias.name for alias in node.names)


def test_every_table_has_one_owner():
    assert sorted(" ".join(OWNERS.values()).split()) == sorted(metadata.tables)


def test_a_table_is_imported_only_by_its_owner_and_by_readers():
    strays = []
    for path, nodes in sources():
        imported = set(imports(nodes))
        if path.startswith(READERS):
            strays += [(path, name) for name in imported if name.rpartition(".")[2] in WRITING]
            continue
        own = " ".join(tables for owner, tables in OWNERS.items() if path.startswith(owner))
        allowed = {f"shared.db.tables.{name}" for name in (*own.split(), "metadata")}
        strays += [(path, n) for n in imported - allowed if n.startswith("shared.db.tables")]
    assert strays == []
