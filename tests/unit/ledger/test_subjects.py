import pytest

from incubator.errors import ConfigError
from incubator.ledger.subjects import find_subject
from tests.support.ledgers import night, retitled
from tests.support.records import changed, write_run


def test_a_mark_keeps_the_title_that_the_person_used(tmp_path):
    run = retitled(night(tmp_path, 1, ventures=1, ideas=1), "Hivemind: sensors for bees")
    [selection], [venture] = run.selections, run.ventures
    refined = changed(venture.idea, title="Buzzwatch: hive insurance")
    write_run(
        changed(
            run,
            selections=[changed(selection, refined_idea=refined)],
            ventures=[changed(venture, idea=refined)],
        )
    )
    marks = [find_subject(tmp_path, named) for named in ("HIVEMIND", refined.idea_id, "buzzwatch")]
    assert [mark.name for mark in marks] == [run.ideas[0].title, run.ideas[0].title, refined.title]
    assert {mark.subject_id for mark in marks} == {refined.idea_id}


@pytest.mark.parametrize("named", ["Twin", "first"])
def test_a_name_that_is_shared_or_partial_is_refused_with_the_ids(tmp_path, named):
    retitled(night(tmp_path, 1), "Twin: first one", "Twin: first other")
    with pytest.raises(ConfigError, match=r"(?s)i0000.*i0001"):
        find_subject(tmp_path, named)
