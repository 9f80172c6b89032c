"""Complete the first revision's jobs

They lack fields that later stages rely on, so a draft of theirs would be published with no entry
on the hub and no link.
"""

from alembic import op

revision = "0005"
down_revision = "0004"

UNTESTED = "I couldn''t test it, because the network didn''t deliver a library that it needs"


def upgrade() -> None:
    op.execute(
        f"""
        UPDATE jobs SET work = work || jsonb_build_object(
            'page', 'src/' || (work->>'slug') || '.html',
            'title', work->'plan'->'title',
            'hold', CASE WHEN (work->>'untested')::boolean THEN '{UNTESTED}' END,
            'pages_tested', CASE WHEN stage IN ('scribe', 'publisher') THEN 1 ELSE 0 END,
            'base', (
                SELECT coalesce(jsonb_object_agg(path, NULL::text), jsonb_build_object())
                FROM draft_files WHERE job_id = jobs.id
            ),
            'entries', CASE WHEN work->>'entry' IS NULL THEN jsonb_build_array()
                ELSE jsonb_build_array(jsonb_build_object(
                    'path', 'src/' || (work->>'slug') || '.html',
                    'fields', jsonb_strip_nulls(work->'entry')
                )) END
        )
        WHERE work->>'slug' IS NOT NULL AND work->'entries' IS NULL
        """
    )
