"""Training a model on the plant's own lives."""

from typing import Any

from lifeleft.errors import ConflictError
from lifeleft.fleet import lives, names
from lifeleft.fleet.changes import Fleet
from lifeleft.fleet.models import file_of
from lifeleft.forecast.fitting import MIN_RECORDINGS
from lifeleft.workflows.learning import count_outcomes, train


def train_model(fleet: Fleet, name: str) -> dict[str, Any]:
    """Train the default method on every life in the store, and store the model. No asset is switched to it.

    Returns the model's summary, with the lives that were left out for having too few recordings.
    """
    name, found = names.checked(name), lives.all_lives(fleet.database, fleet.defaults, raw=False)
    kept = [each for each in found if len(each) >= MIN_RECORDINGS]
    if not any(each.outcome == "failed" for each in kept):
        raise ConflictError(
            f"a model learns from failures, and no life of {MIN_RECORDINGS} or more recordings has ended in one; "
            "record a failed event on each bearing that did fail"
        )
    fleet.put_model(name, file_of(train(kept)))
    return fleet.models.summary(name) | {
        "outcomes": count_outcomes([each.outcome or "running" for each in kept]),
        "left_out": [each.name for each in found if len(each) < MIN_RECORDINGS],
    }
