"""The names of the files in a run's folder."""

MANIFEST = "run.json"
IDEAS = "stage1_ideas.jsonl"
REPEAT_CHECKS = "stage1_repeat_checks.jsonl"
FEEDBACK = "stage1_feedback.jsonl"
SELECTIONS = "stage1_selections.jsonl"
FINAL_PLANS = "stage2_final_plans.jsonl"
ALL_REVIEWS = "stage2_all_reviews.jsonl"
PITCHES = "stage3_pitches.jsonl"
DECISIONS = "stage3_decisions.jsonl"
COMPARISONS = "stage3_comparisons.jsonl"
RANKINGS = "ranking.json"
PORTFOLIO_CSV = "portfolio_report.csv"
SCREEN_CSV = "screen_report.csv"
REPORT = "report.html"
MEMOS = "memos"
SOURCE_ROWS = "input_ideas.jsonl"
NOTES = "input_notes.jsonl"
LISTINGS = "input_deals.jsonl"
BOUGHT = "opinions_bought.jsonl"  # Only in format version 1.
REUSED = "opinions_reused.jsonl"
ASSESSMENTS = "assessments.jsonl"
DEAL_COMPARISONS = "comparisons.jsonl"
DILIGENCE = "diligence.jsonl"
DEAL_DECISIONS = "decisions.jsonl"
DEAL_MEMOS = "memos.jsonl"
DEAL_OUTCOMES = "outcomes.jsonl"
DEALS_CSV = "deals.csv"
DEAL_NEIGHBOURS = "near_companies.jsonl"

HISTORY = "input_history.jsonl"
BACKTEST = "backtest.json"
BACKTEST_CSV = "backtest.csv"
CHECK = "check.json"
QUESTION = "question.json"
ANSWER = "answer.json"
EVIDENCE = "evidence.jsonl"
SPEND = "spend.jsonl"
CALLS = "calls"
TRANSCRIPTS = "transcripts"
CHOICES = "choices.json"
LOCK = ".lock"


def plan(venture: str, version: int) -> str:
    return f"stage2_{venture}_plan_v{version}.jsonl"


def reviews(venture: str, round_number: int) -> str:
    return f"stage2_{venture}_reviews_round{round_number}.jsonl"


def deliberation(venture: str, round_number: int) -> str:
    return f"stage2_{venture}_deliberation_round{round_number}.jsonl"


def neighbours(venture: str) -> str:
    return f"stage2_{venture}_companies.jsonl"


def memo(venture: str) -> str:
    return f"{MEMOS}/memo_{venture}.md"


def sheet(venture: str) -> str:
    """The short memo."""
    return f"{MEMOS}/memo_{venture}.html"


def workbook(venture: str) -> str:
    return f"numbers/{venture}.xlsx"


def chart(venture: str) -> str:
    return f"numbers/{venture}.svg"


def deck(venture: str) -> str:
    return f"decks/{venture}.pptx"


def call_key(step: str, idea_id: str, provider: str, round_number: int | None = None) -> str:
    """Names a call. For a comparison `idea_id` is "a+b"; a plan has the round that it answers, or 0."""
    parts = [step, idea_id, *([] if round_number is None else [str(round_number)]), provider]
    return "_".join(parts)


def transcript(key: str) -> str:
    """Every attempt at one call: its prompt, its reply and how it ended."""
    return f"{TRANSCRIPTS}/{key}.json"
