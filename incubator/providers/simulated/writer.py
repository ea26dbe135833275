"""Fills a reply from its schema. Text comes from `samples.yaml`, and scores from the subject's merit."""

import re
from contextlib import suppress
from statistics import fmean
from typing import Any

from pydantic import BaseModel, ValidationError

from incubator.providers.base import Request
from incubator.providers.material import Material
from incubator.providers.reply_schema import Schema, strict_schema
from incubator.providers.simulated.subjects import (
    BAD_NEWS,
    dice,
    idea,
    new_ideas,
    samples,
    shown_deal,
    shown_idea,
)
from incubator.schemas.pitches import INVEST_FROM
from incubator.schemas.steps import SCREEN

Json = dict[str, Any]
FieldPath = tuple[str, ...]

_NOISE = 0.7
# Partners back less than advisors like.
_CAUTION = 0.8
_TRIES = 20
_COMMON = re.compile(
    "and|any|are|based|company|for|from|has|have|in|is|it|not|of|on|or|sells?|that|the|to|with"
)


class Writer:
    """Writes the reply to one request."""

    def __init__(self, seat: str, request: Request) -> None:
        self._step, self._prompt = request.step, request.user
        self._material = Material(f"{request.system}\n{request.user}")
        self._dice = dice(seat, request.key, request.user)
        self._leniency = dice("leniency", seat).uniform(-_NOISE, _NOISE)
        self._is_deal = request.step in SCREEN
        self._samples = samples()["deals" if self._is_deal else "ventures"]
        self._subject = shown_deal(self._material) if self._is_deal else shown_idea(self._material, "idea")
        self._undrawn: dict[str, list[Any]] = {}
        self._verdict_words: Json = {}

    def reply(self, reply_type: type[BaseModel]) -> Json:
        """A reply that fits the type. It is drawn again if it breaks a rule that no schema can state."""
        schema = strict_schema(reply_type)
        for _ in range(_TRIES):
            reply = self._object(schema, (), self._verdicts(schema["properties"]))
            with suppress(ValidationError):
                reply_type.model_validate(reply)
                break
        return reply

    def _verdicts(self, fields: Schema) -> Json:
        """The fields that must agree with each other or with the material. The rest are filled freely."""
        if "ideas" in fields:
            return {"ideas": self._ideas(fields["ideas"])}
        if "selected_idea_id" in fields:
            return {"selected_idea_id": self._select(fields["selected_idea_id"]["enum"])}
        if "same_as" in fields:
            return {"same_as": self._repeated_idea()}
        if "winner" in fields:
            return {"winner": self._winner()}
        score = self._score()
        backs = score >= INVEST_FROM
        self._verdict_words = {"worth": "worth" if backs else "not yet worth"}
        verdicts: Json = {
            "readiness_score": score,
            "conviction_score": score,
            "ready_for_pitch": backs,
            "planted": None,
        }
        if "decision" in fields:
            verdicts["decision"] = next(
                word for word in fields["decision"]["enum"] if (word != "pass") == backs
            )
        votes = [
            part.value.lower() for part in self._material.parts("reviews") if part.label == "ready_for_pitch"
        ]
        verdicts["overall_readiness"] = set(votes) == {"true"}
        if backs:
            return verdicts | {"pass_reasons": []}
        return verdicts | {"proposed_terms": None}

    def _score(self) -> int:
        merit = self._subject.merit
        if self._step == "review":
            # Each round closes half of the gap that is left.
            rounds = len(self._material.records("your_earlier_reviews", "round"))
            merit += 1.9 - 3.2 * 0.5**rounds
        elif "decision" in self._step:
            merit -= _CAUTION
        return min(10, max(1, round(merit + self._leniency + self._dice.gauss(0, _NOISE))))

    def _ideas(self, schema: Schema) -> list[Json]:
        focus = " ".join(part.value for part in self._material.parts("sector_focus"))
        drafts = []
        for subject in new_ideas(schema.get("minItems", 1), focus, self._prompt, self._dice):
            self._subject = subject
            drafts.append(self._object(schema["items"], ("ideas",), {}))
        return drafts

    def _select(self, offered: list[str]) -> str:
        """The id of the idea with the best feedback, which the rest of the reply is then about."""
        shown = self._material.records("ideas", "idea_id")

        def feedback(idea_id: str) -> float:
            return fmean(
                [float(part.value) for part in shown.get(idea_id, ()) if part.label == "score"] or [0]
            )

        chosen = max(offered, key=feedback)
        said = {part.label: part.value for part in shown.get(chosen, ())}
        self._subject = idea(said.get("title", ""), said.get("summary", ""))
        return chosen

    def _repeated_idea(self) -> str | None:
        own = [part for part in self._material.parts("idea") if part.label in ("title", "summary")]
        earlier = self._material.records("earlier_ideas", "idea_id")
        return next(
            (idea_id for idea_id, parts in earlier.items() if any(part in parts for part in own)), None
        )

    def _winner(self) -> str:
        a, b = (
            shown_deal(self._material, side)
            if self._is_deal
            else shown_idea(self._material, f"venture{side}")
            for side in ("_a", "_b")
        )
        a_wins = a.merit - b.merit + self._dice.gauss(0, _NOISE) > 0
        winner, loser = (a, b) if a_wins else (b, a)
        self._verdict_words = {"winner": winner.words["title"], "loser": loser.words["title"]}
        return "A" if a_wins else "B"

    def _object(self, schema: Schema, path: FieldPath, settled: Json, sample: Json | None = None) -> Json:
        fields = schema.get("properties", {})
        # A criterion may be called "quote" too.
        if "quote" in fields and "properties" not in fields["quote"]:
            may_be_silent = "anyOf" in fields["quote"] or path[0] in ("rules", "criteria")
            settled = settled | self._quoted(path, may_be_silent=may_be_silent)
        if self._is_deal and path == ("facts",):
            return {name: self._fact(name) for name in fields}
        return {
            name: settled[name]
            if name in settled
            else self._value(field, (*path, name), (sample or {}).get(name))
            for name, field in fields.items()
        }

    def _value(self, schema: Schema, path: FieldPath, sample: Any = None) -> Any:
        if "anyOf" in schema:
            return self._value(schema["anyOf"][0], path, sample)
        kind = schema.get("type")
        if kind == "array":
            count = min(max(schema.get("minItems", 0), self._dice.randint(2, 3)), schema.get("maxItems", 100))
            return [self._value(schema["items"], path) for _ in range(count)]
        if sample is None:
            sample = self._sample_for(path)
        if kind == "object":
            return self._object(schema, path, {}, sample if isinstance(sample, dict) else None)
        if "enum" in schema:
            return sample if sample in schema["enum"] else self._dice.choice(schema["enum"])
        if kind in ("integer", "number"):
            number = self._number(schema, sample)
            return round(number) if kind == "integer" else round(number, 2)
        if kind == "boolean":
            return sample if isinstance(sample, bool) else self._dice.random() < 0.5
        if not isinstance(sample, str):
            return f"Simulated: a stand-in for the {path[-1].replace('_', ' ')}."
        text = self._filled(sample)
        if self._is_deal:
            return f"Simulated: {text}"
        # A user's "eBike" keeps its spelling.
        return text if text[1:2].isupper() else text[:1].upper() + text[1:]

    def _number(self, schema: Schema, sample: Any) -> float:
        if sample is not None:
            return float(re.sub("[$,]", "", self._filled(str(sample))))
        low: Any = schema.get("minimum", schema.get("exclusiveMinimum", 0))
        high: Any = schema.get("maximum", schema.get("exclusiveMaximum", low + 100))
        return self._score() if (low, high) == (1, 10) else self._dice.uniform(low, high)

    def _sample_for(self, path: FieldPath) -> Any:
        keys = f"{self._step}.{path[-1]}", ".".join(path[-2:]), path[-1]
        return next((self._draw(key, self._samples[key]) for key in keys if key in self._samples), None)

    def _draw(self, key: str, choices: list[Any]) -> Any:
        """One of the choices, and none twice until all have been drawn."""
        if not self._undrawn.get(key):
            self._undrawn[key] = self._dice.sample(choices, len(choices))
        return self._undrawn[key].pop()

    def _filled(self, sample: str) -> str:
        words = self._subject.words | self._verdict_words

        def word(found: re.Match[str]) -> str:
            name = found[1]
            return str(words[name]) if name in words else self._filled(self._draw(name, self._samples[name]))

        return re.sub(r"\$([a-z_]+)", word, sample)

    def _fact(self, name: str) -> str:
        cue = re.compile(samples()["facts"][name], re.IGNORECASE)
        sentences = self._material.sentences("deal")
        return next((said.value for said in sentences if cue.search(f"{said.label}: {said.value}")), "")

    def _quoted(self, path: FieldPath, *, may_be_silent: bool) -> Json:
        """A sentence of the material for an object's `quote`, with the fields that depend on it."""
        parent, name = ("", "", *path)[-2:]
        own: tuple[str, ...] = ("fund_note", "deal") if self._is_deal else ("idea",)
        own = ("points", "studio_report") if parent == "results" else own
        from_the_web = name in ("evidence", "citations") and parent not in ("rules", "criteria")
        sentences = self._material.sentences(*(("evidence", "field_notes") if from_the_web else own))
        if parent == "rules":
            wanted = _stems(self._material.first("rules", name))
            quotes = [said.value for said in sentences if wanted & _stems(said.value)][:1]
        elif parent == "criteria" and name in samples()["cues"]:
            wanted = _stems(samples()["cues"][name])
            quotes = [said.value for said in sentences if wanted & _stems(f"{said.label} {said.value}")]
        else:
            quotes = sorted((said.value for said in sentences), key=len)[-6:]
        if not quotes:
            silence = {"quote": "", "holds": "unknown", "bearing": "open"}
            return silence if may_be_silent else {}
        quote = self._draw("\0".join(quotes), quotes)
        return {"quote": quote, "holds": "no" if BAD_NEWS.search(quote) else "yes"}


def _stems(text: str) -> set[str]:
    words = re.findall(r"[^\W\d_]{2,}", text.lower())
    return {word.removesuffix("s")[:6] for word in words if not _COMMON.fullmatch(word)}
