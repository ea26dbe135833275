"""What a simulated founder writes: ideas, a selection, plans and a pitch."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean

from incubator.providers.simulated.call import Call, Json, clip, number, record, records, text, texts
from incubator.providers.simulated.concept import LABEL, PRODUCTS, Concept, concept_of, title_of
from incubator.providers.simulated.concerns import CONCERNS, amend, raised_in, still_open
from incubator.providers.simulated.sectors import sectors_for

_DRAWS_PER_IDEA = 30
_POINTS_PER_REVISION = 4
_PUSHBACK_RATE = 0.15

_ALTERNATIVES = (
    ("Spreadsheets and email", "Free and familiar.", "Nothing flags what was missed.", "Nothing slips."),
    ("Industry suites", "Already installed.", "They treat {chore} work as a side feature.", "We do one job."),
    ("Outsourcing firms", "No change of habit.", "Slow, and billed by the hour.", "Same-day results."),
    ("General automation tools", "Flexible.", "The customer must build it all.", "Ready for {buyers}."),
    ("Hiring another person", "Handles any case.", "Costly and hard to find.", "A fraction of a salary."),
)
_RISKS = (
    ("{buyers} buy more slowly than planned.", "high", "Keep the first contract within one person's budget."),
    ("A system vendor shuts off access to data.", "critical", "Support exports that the customer owns."),
    ("Staff keep to their old {chore} routine.", "medium", "Track weekly use and step in when it dips."),
    ("A funded rival undercuts {price}.", "medium", "Sign annual terms with the best-known buyers first."),
    ("Early customers pull the product apart.", "low", "Build only what three of them ask for."),
)
_OPENINGS = (
    "The founders sell the first ten {buyers} in person, each after a free look at last month's records.",
    "The first ten {buyers} come from one region, where owners know and copy each other.",
    "The first ten {buyers} come through the accountants and consultants whom they already trust.",
)
_CLOSES = (
    "It aims to give back {hours} hours a week for {price}.",
    "It costs {price}, far less than the hours it replaces.",
    "We are raising {ask} to reach {goal} paying customers.",
)


def ideas(call: Call) -> Json:
    titles = _fresh_titles(call)
    return {"ideas": [_draft(concept_of({"title": next(titles)})) for _ in range(call.fewest("ideas") or 1)]}


def _fresh_titles(call: Call) -> Iterator[str]:
    """Never the same title twice. New ground and a new chore come first, while the banks have any."""
    sectors = sectors_for(text(call.material, "sector_focus"))
    covered = "\n".join(texts(call.material, "covered"))
    used: Counter[str] = Counter()
    while True:
        draws = []
        for _ in range(_DRAWS_PER_IDEA):
            sector = call.dice.choice(sectors)
            chore = call.dice.choice(list(sector.chores))
            product = call.dice.choice(list(PRODUCTS))
            title = title_of(chore, product, call.dice.choice(sector.buyers.split(", ")))
            draws.append((used[title], title in covered, used[chore] + used[product], title, chore, product))
            if not any(draws[-1][:3]):
                break
        repeats, _, _, title, chore, product = min(draws, key=lambda draw: draw[:3])
        used.update((title, chore, product))
        yield f"{title}, take {repeats + 1}" if repeats else title


def _draft(concept: Concept) -> Json:
    say = concept.say
    return {
        "title": f"{LABEL} {concept.title}",
        "summary": say("{buyers} {pain}. {offer} Customers pay {price}."),
        "target_customer": say("The {payer} at {buyers} with 20 to 200 staff."),
        "why_now": say("{shift}"),
        "market_size_estimate": say("About {tam} a year: {accounts} buyers at {price} (both assumed)."),
        "unfair_advantage": say("{moat}."),
    }


def selection(call: Call) -> Json:
    shown = {text(idea, "idea_id"): idea for idea in records(call.material, "ideas")}
    offered = call.on_offer("selected_idea_id") or list(shown) or ["unknown"]
    notes = {idea_id: records(shown.get(idea_id, {}), "feedback") for idea_id in offered}
    means = {idea_id: fmean([number(note, "score") for note in notes[idea_id]] or [0]) for idea_id in offered}
    chosen = max(offered, key=means.__getitem__)
    idea = shown.get(chosen, {})
    concept = concept_of(idea)
    refined = _draft(concept)
    refined |= {field: text(idea, field) for field in refined if field != "title" and text(idea, field)}
    reasoning = concept.say("{name} has the clearest buyer.")
    if notes[chosen]:
        weakness = text(min(notes[chosen], key=lambda note: number(note, "score")), "top_weakness")
        concern = raised_in(weakness, concept) or call.dice.choice(CONCERNS)
        refined["summary"] += f" {concern.fix}"
        reasoning = concept.say("{name} drew the best feedback, with a mean score of ")
        reasoning += f"{means[chosen]:.1f}. The refinement answers one doubt: {concept.say(concern.fault)}"
    return {"reasoning": reasoning, "selected_idea_id": chosen, "refined_idea": refined}


def plan(call: Call) -> Json:
    concept = concept_of(record(call.material, "idea"))
    earlier = record(call.material, "plan")
    written = _first_plan(call, concept)
    for section, fresh in written.items():
        if earlier.get(section) and type(earlier[section]) is type(fresh):
            kept = earlier[section]
            written[section] = fresh | kept if isinstance(fresh, dict) else kept
    for concern in still_open(written):
        if concern.fix in text(record(call.material, "idea"), "summary"):
            amend(written, concern)
    changelog = [_answer(call, remark, concept, written) for remark in _remarks(call, concept)]
    unchanged = {"section": "all", "action": "kept", "explanation": "The feedback asked for no change."}
    answers = {
        name: _take_up(text(record(call.material, "points"), name), written)
        for name in record(call.material, "points")
    }
    passages = [passage for passage in record(call.material, "evidence").values() if isinstance(passage, str)]
    citations = [{"quote": passage, "claim": "The plan allows for this."} for passage in passages[::2][:3]]
    return written | {"changelog": changelog or [unchanged], "answers": answers, "citations": citations}


def _take_up(point: str, written: Json) -> Json:
    written["twelve_month_roadmap"] += f" We will also test this: {clip(point, 120)}"
    return {"section": "roadmap", "action": "changed", "explanation": f"Added as a test: {clip(point, 120)}"}


def _first_plan(call: Call, concept: Concept) -> Json:
    say = concept.say
    return {
        "problem": say("{buyers} {pain}. We assume that this costs each of them {hours} staff hours a week."),
        "solution": say(
            "{offer} The first release serves one team at one site and replaces no other system."
        ),
        "market": {
            "reasoning": say("We assume {accounts} {buyers} at {price}, can serve 30% and win 5% of those."),
            "tam": say("{tam} a year"),
            "sam": say("{sam} a year"),
            "som": say("{som} a year by year three"),
            "growth_rate": say("{growth} a year (assumed)"),
        },
        "business_model": {
            "revenue_model": "A subscription, billed yearly.",
            "pricing": say("{price} for each customer, with unlimited users."),
            "unit_economics": say(
                "Assumed: {cost_to_win} to win a customer, {margin} margin, {payback} payback."
            ),
        },
        "go_to_market": say(call.dice.choice(_OPENINGS) + " Their measured results win the next hundred."),
        "competitive_landscape": [
            dict(zip(("competitor", "strength", "weakness", "our_advantage"), map(say, row), strict=True))
            for row in call.dice.sample(_ALTERNATIVES, 3)
        ],
        "risks_and_mitigations": [
            {"risk": say(risk), "severity": severity, "mitigation": mitigation}
            for risk, severity, mitigation in call.dice.sample(_RISKS, 3)
        ],
        "twelve_month_roadmap": say(
            "Q1: three pilots of {name}. Q2: ten paying customers. Q3: set-up in under a day. "
            "Q4: {goal} paying customers."
        ),
        "funding_ask": {
            "amount": say("{ask}"),
            "use_of_funds": "Eighteen months of work: 55% product, 30% sales and 15% operations.",
            "target_metrics": say("{goal} paying {buyers}, with nine in ten renewing."),
            "proposed_valuation": say("{valuation} post-money"),
        },
    }


def _remarks(call: Call, concept: Concept) -> list[str]:
    """The points to answer, each once: the brief's, or else every review's worst before any second worst."""
    brief = record(call.material, "brief")
    remarks = texts(brief, "priority_actions") + texts(brief, "consensus_issues")
    issues = [texts(review, "issues") for review in records(call.material, "reviews")]
    ranked = sorted((pair for listed in issues for pair in enumerate(listed)), key=lambda pair: pair[0])
    remarks += [issue for _, issue in ranked]
    distinct = {raised_in(remark, concept) or remark: remark for remark in remarks}
    return list(distinct.values())[:_POINTS_PER_REVISION]


def _answer(call: Call, remark: str, concept: Concept, written: Json) -> Json:
    """Amends the plan where the founder agrees, and returns the changelog's entry."""
    concern = raised_in(remark, concept)
    quoted = concept.say(concern.fault) if concern else clip(remark, 160)
    if concern is None or concern not in still_open(written):
        action, reply = "kept", "The plan stands until the pilots show otherwise."
    elif call.dice.random() < _PUSHBACK_RATE:
        action, reply = "pushback", "The first pilots will settle this more cheaply than a new plan would."
    else:
        action, reply = "changed", concern.fix
        amend(written, concern)
    section = concern.section.partition(".")[0] if concern else "twelve_month_roadmap"
    return {"section": section, "action": action, "explanation": f'"{quoted}" {reply}'}


def pitch(call: Call) -> Json:
    concept = concept_of(record(call.material, "idea"))
    say = concept.say
    amount = text(record(record(call.material, "plan"), "funding_ask"), "amount") or say("{ask}")
    return {
        "elevator_pitch": f"{LABEL} {say('{lead}')}",
        "problem_solution_fit": say("{buyers} {pain}. {offer} " + call.dice.choice(_CLOSES)),
        "traction_validation": say("Three pilots will test whether {name} saves {hours} hours a week."),
        "team_requirements": say(
            "Two engineers, a seller who knows {buyers}, and a veteran of {chore} work."
        ),
        "the_ask": amount + say(" for eighteen months, to reach {goal} paying customers at {price}."),
        "why_now": say("{shift}"),
        "five_year_vision": say("{name} is how most {buyers} work, and hard to displace because {moat}."),
    }
