"""The schema. A change here needs a migration in `migrations/versions/`."""

from datetime import datetime
from uuid import UUID

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Identity,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    Uuid,
    func,
    text,
)
from sqlalchemy.dialects import postgresql

from shared.db.types import Json, Words

metadata = MetaData()


def _job_id() -> Column[UUID]:
    return Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)


def _only_row() -> Column[int]:
    """The key of a table that has one row at most."""
    return Column("id", Integer, primary_key=True, autoincrement=False, server_default="1")


def _now(name: str) -> Column[datetime]:
    return Column(name, DateTime(timezone=True), nullable=False, server_default=func.now())


jobs = Table(
    "jobs",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("number", BigInteger, Identity(), nullable=False),
    Column("key", Words, nullable=False, unique=True),
    Column("conversation", Words, nullable=False),
    Column("text", Words, nullable=False),
    Column("intent", Text),
    # Who asked, and on which server. Null for the API; the server also for a direct message.
    Column("user_id", BigInteger, index=True),
    Column("guild_id", BigInteger),
    # Not addressed to the bot, and not found to be a request. Such a job is shown nowhere.
    Column("overheard", Boolean, nullable=False, server_default="false"),
    # A chat answer as far as it has come. It is overwritten, and is no event.
    Column("streamed", Words),
    Column("state", Text, nullable=False),
    Column("stage", Text, nullable=False),
    Column("work", Json, nullable=False),
    # Rises with every claim. A worker whose number is no longer the row's can write nothing.
    Column("attempt", Integer, nullable=False, server_default="0"),
    # Claims of the present stage.
    Column("tries", Integer, nullable=False, server_default="0"),
    Column("lease_until", DateTime(timezone=True)),
    # True while a push may be under way, which is when cancelling is refused.
    Column("publishing", Boolean, nullable=False, server_default="false"),
    Column("reply", Words),
    Column("url", Text),
    Column("commit", Text),
    Column("last_event", Integer, nullable=False, server_default="0"),
    # Its events up to this number have been pruned.
    Column("pruned_events", Integer, nullable=False, server_default="0"),
    # It ended in a refusal, by events that have been pruned.
    Column("refused", Boolean, nullable=False, server_default="false"),
    # What other people said around the request may still be in it, or in its prompts.
    Column("keeps_context", Boolean, nullable=False, server_default="true"),
    # Its asker has been forgotten, and it holds none of their words.
    Column("forgotten", Boolean, nullable=False, server_default="false"),
    # Workers up to this attempt may have read words that have since been erased.
    Column("erased_attempt", Integer, nullable=False, server_default="0"),
    _now("created_at"),
    # When it joined its queue, and when the sweeper last sent it again.
    _now("sent_at"),
    Column("resent_at", DateTime(timezone=True)),
    Column("stopped_at", DateTime(timezone=True)),
    # While it is queued or running: the site's files that it changes, and its place in their line.
    Column("line", postgresql.ARRAY(Text)),
    Column("in_line_since", DateTime(timezone=True)),
    Index("jobs_in_line", "in_line_since", postgresql_where=text("in_line_since IS NOT NULL")),
    Index("jobs_number", "number"),
    Index(
        "jobs_files",
        text("((work -> 'publication'::text) -> 'files'::text)"),
        postgresql_using="gin",
        postgresql_where=text("commit IS NOT NULL"),
    ),
    Index("jobs_overheard", "guild_id", "created_at", postgresql_where=text("overheard")),
    Index("jobs_with_context", "stopped_at", postgresql_where=text("keeps_context")),
    Index("jobs_state", "state", "number"),
    Index("jobs_intent", "intent", "number"),
    Index("jobs_conversation", "conversation", "number"),
    Index(
        "jobs_open",
        "conversation",
        "number",
        postgresql_where=text("state IN ('queued', 'running', 'waiting')"),
    ),
)

events = Table(
    "events",
    metadata,
    _job_id(),
    Column("number", Integer, primary_key=True),
    _now("at"),
    Column("kind", Text, nullable=False),
    Column("message", Words, nullable=False),
    Column("data", Json, nullable=False),
    # The order of writing, across all jobs. Events of different jobs can commit in another order,
    # so a reader that must miss none goes by `txid`, the transaction that wrote each.
    Column("serial", BigInteger, Identity(), nullable=False),
    Column(
        "txid",
        BigInteger,
        nullable=False,
        server_default=text("pg_current_xact_id()::text::bigint"),
    ),
    Index("events_serial", "serial"),
    Index("events_kind", "kind", "serial"),
    Index("events_txid", "txid"),
    Index("events_at", "at"),
)

# What the Tester saw when it made a finding. It goes when its event does.
event_pictures = Table(
    "event_pictures",
    metadata,
    Column("job_id", Uuid, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("jpeg", LargeBinary, nullable=False),
    ForeignKeyConstraint(
        ["job_id", "number"], ["events.job_id", "events.number"], ondelete="CASCADE"
    ),
)

# What pruned events are still counted as.
event_tallies = Table(
    "event_tallies",
    metadata,
    Column("day", Date, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("label", Text, primary_key=True),
    Column("count", BigInteger, nullable=False),
)

model_calls = Table(
    "model_calls",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    # Null for a call from the command line, or one that turns faults into a rule.
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), index=True),
    Column("key", Text, nullable=False),
    _now("at"),
    Column("model", Words, nullable=False),
    # {"messages": […], "tools": [names]}, as sent but for pictures, which are only counted.
    Column("prompt", Json),
    # Null for a call that was billed and then failed. Pruning clears this and the prompt.
    Column("completion", Json),
    Column("prompt_tokens", BigInteger, nullable=False),
    Column("completion_tokens", BigInteger, nullable=False),
    Column("cost", Double),
    # The server sent no bill, so the tokens or the cost are our own figures.
    Column("estimated", Boolean, nullable=False, server_default="false"),
    # Dollars of its cost that its tokens do not explain, even at the highest expected price.
    Column("overrun", Double, nullable=False, server_default="0"),
    # All that adding up the spend needs, without the prompts.
    Index(
        "model_calls_spend",
        "at",
        postgresql_include=["job_id", "model", "prompt_tokens", "completion_tokens", "cost"],
    ),
)

# The worst cost of each model call that is under way. Settling moves it to `model_calls`.
reservations = Table(
    "reservations",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE")),
    # The job's `attempt` when the call began.
    Column("attempt", Integer),
    Column("key", Text, nullable=False),
    Column("model", Words, nullable=False),
    Column("dollars", Double, nullable=False),
    Column("expires_at", DateTime(timezone=True), nullable=False),
    # What the call is counted as if its worker dies.
    Column("prompt_tokens", BigInteger, nullable=False),
    Column("completion_tokens", BigInteger, nullable=False),
    Column("cost", Double),
)

draft_files = Table(
    "draft_files",
    metadata,
    _job_id(),
    Column("path", Text, primary_key=True),
    # Null deletes the file.
    Column("content", LargeBinary),
)

screenshots = Table("screenshots", metadata, _job_id(), Column("jpeg", LargeBinary, nullable=False))

# The best version of a new page, while a revision of it is the draft.
best_files = Table(
    "best_files",
    metadata,
    _job_id(),
    Column("path", Text, primary_key=True),
    Column("content", LargeBinary),
)

# A page as a model is shown it. `shared/site/views.py` says what each column means.
page_views = Table(
    "page_views",
    metadata,
    _job_id(),
    Column("number", Integer, primary_key=True),
    Column("label", Text, nullable=False),
    Column("jpeg", LargeBinary, nullable=False),
    Column("text", Words, nullable=False),
)

# A job's diff, for the draft that it had when it stopped at that time.
diffs = Table(
    "diffs",
    metadata,
    _job_id(),
    Column("stopped_at", DateTime(timezone=True)),
    Column("text", Words, nullable=False),
)

# A /commit that waits for its Confirm or Cancel button.
commit_proposals = Table(
    "commit_proposals",
    metadata,
    # The command's interaction.
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False),
    Column("asker", Json, nullable=False),
    Column("revision", Text, nullable=False),
    Column("subject", Words, nullable=False),
    Column("part", Json, nullable=False),
)

clips = Table(
    "clips",
    metadata,
    _job_id(),
    # When a worker last began to film. One that died is relieved after a while.
    Column("begun_at", DateTime(timezone=True)),
    Column("tries", Integer, nullable=False, server_default="0"),
    # Null until it has been filmed.
    Column("gif", LargeBinary),
    Index("clips_wanted", "job_id", postgresql_where=text("gif IS NULL")),
)

attachments = Table(
    "attachments",
    metadata,
    _job_id(),
    Column("name", Words, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("content", LargeBinary, nullable=False),
    Column("sender_id", BigInteger),
)

channels = Table(
    "channels",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    # Until then it is served, although CHANNEL_ID does not list it.
    Column("active_until", DateTime(timezone=True)),
    # The last message that the gateway has dealt with, from which it catches up.
    Column("seen_id", BigInteger),
)

# Recent Discord messages that were addressed to the bot, so that no edit has one answered again.
answered_messages = Table(
    "answered_messages", metadata, Column("id", BigInteger, primary_key=True, autoincrement=False)
)

# By application, because a new token may belong to another bot, in other servers.
discord_bots = Table(
    "discord_bots",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    # As a message id. The bot catches up on nothing from before it.
    Column("first_start", BigInteger),
    # Without GUILD_IDS, it serves only these.
    Column("first_guilds", ARRAY(BigInteger)),
)

# The job on whose card a person was told that the site is public.
public_site_notices = Table(
    "public_site_notices",
    metadata,
    Column("user_id", BigInteger, primary_key=True, autoincrement=False),
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False),
)

slugs = Table(
    "slugs",
    metadata,
    Column("slug", Text, primary_key=True),
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False, index=True),
)

outbox = Table(
    "outbox",
    metadata,
    _job_id(),
    Column("channel_id", BigInteger, nullable=False),
    Column("request_id", BigInteger, nullable=False),
    Column("user_id", BigInteger, nullable=False),
    # Set by every event of the job, and cleared once Discord shows the latest.
    Column("due", Boolean, nullable=False, server_default="true"),
    # The last message known to have arrived. One that was never confirmed is sought after it.
    Column("newest_id", BigInteger),
    # A time with no id means that a message was sent and never confirmed.
    Column("status_id", BigInteger),
    Column("status_sent_at", DateTime(timezone=True)),
    Column("ping_id", BigInteger),
    Column("ping_sent_at", DateTime(timezone=True)),
    # The job's `stopped_at` when its result was last announced; a retry stops it again.
    Column("announced", DateTime(timezone=True)),
    # The thread that was opened for the job, in which its messages then are.
    Column("thread_id", BigInteger),
    # The further messages of an answer that is too long for one.
    Column("part_ids", Json, nullable=False, server_default="[]"),
    Index("outbox_due", "job_id", postgresql_where=text("due")),
)

deployments = Table(
    "deployments",
    metadata,
    _job_id(),
    Column("status", Text, nullable=False, index=True),
    _now("pushed_at"),
    _now("check_at"),
)

# What the publisher last saw.
site_state = Table(
    "site_state",
    metadata,
    _only_row(),
    Column("head", Text, nullable=False),
    Column("remote", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("branch", Text, nullable=False),
    Column("symlinks", Json, nullable=False),
    # The latest commits, newest first.
    Column("log", Json, nullable=False),
)

site_trees = Table(
    "site_trees",
    metadata,
    Column("commit", Text, primary_key=True),
    _now("seen_at"),
    # Path to blob hash.
    Column("files", Json, nullable=False),
)

site_blobs = Table(
    "site_blobs",
    metadata,
    Column("hash", Text, primary_key=True),
    # Null for a very large file, which is listed only.
    Column("content", LargeBinary),
)

pages = Table(
    "pages",
    metadata,
    # `shared/pages/model.py` says what each means.
    Column("id", Uuid, primary_key=True),
    Column("path", Text, nullable=False),
    # Its file's hash at the mirror's head, or when it was last there.
    Column("blob", Text),
    Column("owner_id", BigInteger, index=True),
    Column("owner_name", Words, nullable=False, server_default=""),
    Column("guild_id", BigInteger),
    Column("editing", Text),
    Column("editors", ARRAY(BigInteger), nullable=False, server_default="{}"),
    Column("job_id", ForeignKey("jobs.id", ondelete="SET NULL")),
    Column("remixed_from", ForeignKey("pages.id", ondelete="SET NULL")),
    Column("deleted_at", DateTime(timezone=True)),
    Column("taken_down", Boolean, nullable=False, server_default="false"),
    Column("scenarios", Json, nullable=False, server_default="[]"),
    Index("pages_path", "path", unique=True, postgresql_where=text("deleted_at IS NULL")),
)

# The page that a script, a data file or an asset was first published for.
page_files = Table(
    "page_files",
    metadata,
    Column("path", Text, primary_key=True),
    Column("page_id", ForeignKey("pages.id", ondelete="CASCADE"), nullable=False, index=True),
)

page_versions = Table(
    "page_versions",
    metadata,
    Column("number", BigInteger, Identity(), primary_key=True),
    Column("page_id", ForeignKey("pages.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("commit", Text, nullable=False),
    Column("path", Text, nullable=False),
    Column("exists", Boolean, nullable=False),
    Column("scenarios", Json, nullable=False, server_default="[]"),
    Column("job_id", ForeignKey("jobs.id", ondelete="SET NULL"), index=True),
    _now("at"),
)

notices = Table(
    "notices",
    metadata,
    # `shared/notices.py` says what each means.
    Column("key", Text, primary_key=True),
    Column("user_id", BigInteger, index=True),
    Column("guild_id", BigInteger),
    Column("sender_id", BigInteger),
    Column("page_id", ForeignKey("pages.id", ondelete="SET NULL")),
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), index=True),
    Column("text", Words, nullable=False),
    Column("buttons", Json, nullable=False),
    Column("private", Boolean, nullable=False),
    _now("created_at"),
    Column("revision", Integer, nullable=False, server_default="1"),
    # The revision that Discord shows.
    Column("shown", Integer, nullable=False, server_default="0"),
    Column("pinged", Boolean, nullable=False, server_default="false"),
    Column("sent_at", DateTime(timezone=True)),
    Column("channel_id", BigInteger),
    Column("message_id", BigInteger, index=True),
    Index("notices_due", "created_at", postgresql_where=text("revision > shown")),
)

# Members who may start nothing, on any server. `shared/moderation/` explains these tables.
blocks = Table(
    "blocks",
    metadata,
    Column("user_id", BigInteger, primary_key=True, autoincrement=False),
    # The log entry that says who blocked them, when and why.
    Column("entry", ForeignKey("moderation_log.number"), nullable=False),
    Column("told", Boolean, nullable=False, server_default="false"),
)

moderation_log = Table(
    "moderation_log",
    metadata,
    Column("number", BigInteger, Identity(), primary_key=True),
    _now("at"),
    Column("action", Text, nullable=False),
    # Who did it, and on which server. Null for the host.
    Column("actor_id", BigInteger, index=True),
    Column("actor_name", Words, nullable=False, server_default=""),
    Column("guild_id", BigInteger),
    # Whom it was done to. For a page, its owner.
    Column("member_id", BigInteger, index=True),
    Column("member_name", Words, nullable=False, server_default=""),
    Column("page_id", ForeignKey("pages.id", ondelete="SET NULL"), index=True),
    # In the actor's words.
    Column("reason", Words, nullable=False, server_default=""),
    # The job that takes the page down or brings it back.
    Column("job_id", ForeignKey("jobs.id", ondelete="SET NULL")),
    Column("status", Text, nullable=False),
    # The notices about it are yet to be written. They wait while it is pending.
    Column("due", Boolean, nullable=False, server_default="false"),
    Index("moderation_log_due", "number", postgresql_where=text("due")),
)

# What the admins see as one message: the reports about a page, and what became of it.
moderation_cases = Table(
    "moderation_cases",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("page_id", ForeignKey("pages.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("guild_id", BigInteger),
    _now("opened_at"),
    # The log entry of the admins' latest answer. Null while they have given none.
    Column("answer", ForeignKey("moderation_log.number")),
    # Its message has to be written again.
    Column("due", Boolean, nullable=False, server_default="true"),
)

reports = Table(
    "reports",
    metadata,
    # The log entry that says who reported the page, when and why.
    Column("entry", ForeignKey("moderation_log.number"), primary_key=True, autoincrement=False),
    Column("case_id", ForeignKey("moderation_cases.id", ondelete="CASCADE"), nullable=False),
    # The page's version then, by its number.
    Column("version", BigInteger),
    # The page's owner is an admin, so the admins are not shown who reported it.
    Column("anonymous", Boolean, nullable=False, server_default="false"),
)

# An undo of all that a member changed since some time.
bulk_undos = Table(
    "bulk_undos",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("member_id", BigInteger, nullable=False),
    Column("since", DateTime(timezone=True), nullable=False),
    _now("listed_at"),
    Column("state", Text, nullable=False),
    # The log entry that says who confirmed it.
    Column("entry", ForeignKey("moderation_log.number")),
)

bulk_undo_steps = Table(
    "bulk_undo_steps",
    metadata,
    Column("bulk_id", ForeignKey("bulk_undos.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    # The member's change, and the job that takes it back.
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False),
    Column("undo_id", ForeignKey("jobs.id", ondelete="SET NULL")),
    # Null until it is known.
    Column("result", Text),
)

page_checks = Table(
    "page_checks",
    metadata,
    Column("path", Text, primary_key=True),
    # The hash of every file that its check touched.
    Column("relies_on", Json, nullable=False),
    Column("findings", Json, nullable=False),
)

# Checks that the operator has asked for.
page_orders = Table(
    "page_orders",
    metadata,
    Column("path", Text, primary_key=True),
    Column("due", Boolean, nullable=False),
    # Asked for by itself; part of the latest check of the whole site. It can be both.
    Column("alone", Boolean, nullable=False, server_default="false"),
    Column("with_site", Boolean, nullable=False, server_default="false"),
    # As a job's are.
    Column("attempt", Integer, nullable=False, server_default="0"),
    Column("tries", Integer, nullable=False, server_default="0"),
    Column("lease_until", DateTime(timezone=True)),
)

page_reports = Table(
    "page_reports",
    metadata,
    Column("path", Text, primary_key=True),
    # The hash of the version that was checked.
    Column("blob", Text, primary_key=True),
    _now("checked_at"),
    Column("findings", Json, nullable=False),
    Column("untested", Boolean, nullable=False),
    Column("relies_on", Json, nullable=False),
    Column("thumbnail", LargeBinary),
)

protocol_head = Table(
    "protocol_head",
    metadata,
    _only_row(),
    Column("version", BigInteger, nullable=False),
    # As `protocol.json` writes them.
    Column("created_at", Text, nullable=False),
    Column("updated_at", Text, nullable=False),
)

protocol_items = Table(
    "protocol_items",
    metadata,
    # "entry" or "rule".
    Column("kind", Text, primary_key=True),
    Column("id", Words, primary_key=True),
    Column("number", BigInteger, Identity(), nullable=False),
    Column("body", Json, nullable=False),
    # The operator's say on a rule. It is outside the body, which an import replaces.
    Column("switched_off", Boolean, nullable=False, server_default="false"),
)

protocol_log = Table(
    "protocol_log",
    metadata,
    Column("number", BigInteger, Identity(), primary_key=True),
    # Names what happened, so that nothing is recorded twice.
    Column("key", Text, nullable=False, unique=True),
    # The version of the protocol that it made.
    Column("version", BigInteger, nullable=False),
    Column("body", Json, nullable=False),
)

protocol_cases = Table(
    "protocol_cases",
    metadata,
    Column("number", BigInteger, Identity(), primary_key=True),
    # The very error, and the family that it belongs to.
    Column("failure", Words, nullable=False, index=True),
    Column("family", Words, nullable=False, index=True),
    # A file before and after a verified fix.
    Column("body", Json, nullable=False),
)

summaries = Table(
    "summaries",
    metadata,
    Column("conversation", Words, primary_key=True),
    Column("text", Words, nullable=False),
    # The number of the last job that it covers.
    Column("covers", BigInteger, nullable=False),
)

# A file that comes with a reply: a story's illustration, or its export. Never pruned.
handouts = Table("handouts", metadata, _job_id(), Column("content", LargeBinary, nullable=False))

stories = Table(
    "stories",
    metadata,
    # The mode and the conversation, such as "cowrite:api:mine". A game is a row of its own.
    Column("name", Words, primary_key=True),
    Column("revision", Integer, nullable=False),
    # Changes need no proposal, because someone has said "just do it".
    Column("trusted", Boolean, nullable=False),
    # Pairs of a part's id and what it would become, or null if it would be deleted.
    Column("proposal", Json, nullable=False),
    Column("proposed_by", ForeignKey("jobs.id", ondelete="SET NULL")),
)

story_parts = Table(
    "story_parts",
    metadata,
    Column("story", ForeignKey("stories.name", ondelete="CASCADE"), primary_key=True),
    Column("id", Words, primary_key=True),
    Column("position", Integer, nullable=False),
    Column("kind", Text, nullable=False),
    Column("fields", Json, nullable=False),
)


# The router writes it for the gateway. It is null if no model is set.
model_menu = Table("model_menu", metadata, _only_row(), Column("menu", Json))

model_choices = Table(
    "model_choices",
    metadata,
    # 0 for the host's choice, which holds wherever a server has made none.
    Column("guild_id", BigInteger, primary_key=True, autoincrement=False),
    Column("model", Words, nullable=False),
    # The default at the time. The choice lapses when the operator sets another.
    Column("instead_of", Words, nullable=False),
)

prompt_flows = Table(
    "prompt_flows",
    metadata,
    Column("service", Text, primary_key=True),
    Column("flow", Json, nullable=False),
)


def _space() -> tuple[Column[UUID], Column[int]]:
    page_id: Column[UUID] = Column(
        "page_id", ForeignKey("pages.id", ondelete="CASCADE"), nullable=False
    )
    return page_id, Column("guild_id", BigInteger, nullable=False)


def _person_id(*, primary_key: bool = False) -> Column[UUID]:
    person = ForeignKey("play_people.id", ondelete="CASCADE")
    return Column(
        "person_id", person, primary_key=primary_key, nullable=False, index=not primary_key
    )


# Someone on one page, for one Discord server.
play_people = Table(
    "play_people",
    metadata,
    Column("id", Uuid, primary_key=True),
    *_space(),
    # A Discord user's id, or a guest's name.
    Column("key", Words, nullable=False),
    Column("user_id", BigInteger, index=True),
    Column("name", Words, nullable=False),
    Column("color", Integer, nullable=False),
    # What the page keeps in `localStorage` for them, as JSON.
    Column("saved", Text, nullable=False, server_default="{}"),
    # Where on that server they last pressed Play, and when.
    Column("channel_id", BigInteger),
    Column("pressed_at", DateTime(timezone=True)),
    Index("play_people_key", "page_id", "guild_id", "key", unique=True),
)

play_tickets = Table(
    "play_tickets",
    metadata,
    Column("hash", Text, primary_key=True),
    _person_id(),
    Column("expires_at", DateTime(timezone=True), nullable=False),
)

play_scores = Table(
    "play_scores",
    metadata,
    _person_id(primary_key=True),
    Column("value", Double, nullable=False),
    Column("lowest", Boolean, nullable=False),
    Column("unit", Words, nullable=False),
    _now("at"),
)

play_lists = Table(
    "play_lists",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    *_space(),
    Column("name", Words, nullable=False),
    # Anyone may change any row, as this version of the page says.
    Column("is_open", Boolean, nullable=False),
    Column("version", Text, nullable=False),
    # Whoever changes a row raises it, and play servers watch it.
    Column("revision", BigInteger, nullable=False, server_default="0"),
    Index("play_lists_name", "page_id", "guild_id", "name", unique=True),
)

play_rows = Table(
    "play_rows",
    metadata,
    Column("list_id", ForeignKey("play_lists.id", ondelete="CASCADE"), primary_key=True),
    Column("id", Text, primary_key=True),
    Column("number", BigInteger, Identity(), nullable=False),
    _person_id(),
    # Both are JSON.
    Column("key", Text),
    Column("fields", Text, nullable=False),
    _now("at"),
)

# The ids under which a person has lately added rows, so that none is added again when it is resent.
play_additions = Table(
    "play_additions",
    metadata,
    _person_id(primary_key=True),
    Column("id", Text, primary_key=True),
    _now("at"),
)

play_games = Table(
    "play_games",
    metadata,
    # `shared/play/games.py` says what each means.
    Column("id", Uuid, primary_key=True),
    *_space(),
    Column("version", Text, nullable=False),
    Column("seed", Integer, nullable=False),
    Column("min_seats", Integer, nullable=False),
    Column("max_seats", Integer, nullable=False),
    Column("ticks", Boolean, nullable=False),
    Column("phase", Text, nullable=False),
    Column("seats", Json, nullable=False),
    Column("entries", Integer, nullable=False, server_default="0"),
    Column("bytes", Integer, nullable=False, server_default="0"),
    Column("result", Words),
    _now("created_at"),
    _now("active_at"),
    Index("play_games_space", "page_id", "guild_id", "version"),
)

play_log = Table(
    "play_log",
    metadata,
    Column("game_id", ForeignKey("play_games.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    # Chosen by the sender, so that an entry which is sent again is kept once.
    Column("ref", Text, nullable=False),
    # As JSON.
    Column("entry", Text, nullable=False),
    Index("play_log_ref", "game_id", "ref", unique=True),
)

# Each socket that is in a game. Its play server renews the row every second.
play_presence = Table(
    "play_presence",
    metadata,
    Column("socket_id", Uuid, primary_key=True),
    Column(
        "game_id", ForeignKey("play_games.id", ondelete="CASCADE"), primary_key=True, index=True
    ),
    _person_id(),
    _now("seen_at"),
)

play_posts = Table(
    "play_posts",
    metadata,
    # `shared/play/posts.py` says what each means.
    Column("key", Text, primary_key=True),
    *_space(),
    Column("kind", Text, nullable=False),
    Column("game_id", ForeignKey("play_games.id", ondelete="SET NULL"), index=True),
    Column("user_id", BigInteger),
    Column("channel_id", BigInteger, nullable=False),
    Column("message_id", BigInteger),
    Column("is_edit", Boolean, nullable=False),
    Column("is_settled", Boolean, nullable=False, server_default="false"),
    _now("at"),
)

logins = Table(
    "logins",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("expires_at", DateTime(timezone=True), nullable=False),
)

erasures = Table(
    "erasures",
    metadata,
    Column("user_id", BigInteger, primary_key=True, autoincrement=False),
    Column("at", DateTime(timezone=True), primary_key=True, server_default=func.now()),
    Column("deletes_pages", Boolean, nullable=False),
    # A backup from before it has been restored, and it has not been done again yet.
    Column("due", Boolean, nullable=False, server_default="false"),
)
