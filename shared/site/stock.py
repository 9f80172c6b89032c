"""What Sportello can offer when it has no model."""

OFFER = (
    "What I do have is five stock pages. Say “make a snake game”, “make a memory match game”, "
    "“make a tower defence game”, “make a tip calculator” or “make a noir story”."
)
HOW_TO_ADD_A_MODEL = (
    "To have me build anything you like, whoever hosts me can add a model: "
    "set `OPENROUTER_API_KEY`, or `LLM_BASE_URL` and `LLM_MODEL`, in `.env`."
)
