"""The models of a fleet: the default one, and those that are stored under a name."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from lifeleft.data.signals import acceleration_waveform
from lifeleft.errors import InputError, ModelFileError, UnknownAssetError
from lifeleft.features.sets import FeatureSet
from lifeleft.fleet import names
from lifeleft.fleet.arrivals import Arrival
from lifeleft.fleet.store import assets
from lifeleft.fleet.store.database import Database
from lifeleft.forecast.model import Model, load
from lifeleft.forecast.network import require_nets


class Known(NamedTuple):
    model: Model
    digest: str
    """Of its file."""

    @property
    def feature_set(self) -> FeatureSet | None:
        """What a network reads from each waveform."""
        return self.model.network.recipe.features if self.model.network else None

    @property
    def features(self) -> str:
        """Differs wherever the feature rows may."""
        return self.digest if self.model.network else ""


class Models:
    def __init__(self, default: Path | None) -> None:
        self._default = Known(Model(), "")
        self._default_file = b""
        if default:
            model, self._default_file = load(default), default.read_bytes()
            self._default = _known(model, self._default_file)
        self._stored = lru_cache(maxsize=32)(self._load)

    def attach(self, database: Database) -> None:
        self._database = database
        assets.put_fact(database, assets.DEFAULT_MODEL, self._default_file)

    def get(self, name: str | None) -> Known:
        if not name:
            return self._default
        with self._database.lock:
            return self._stored(name)

    def _load(self, name: str) -> Known:
        if (content := assets.model_file(self._database, name)) is None:
            raise InputError(f"there is no model {name!r}; upload or train it first")
        return _known(_model_of(content), content)

    def listed(self) -> list[dict[str, Any]]:
        return [self.summary(name) for name in assets.model_names(self._database)]

    def summary(self, name: str) -> dict[str, Any]:
        model = self.get(name := names.checked(name)).model
        known = model.knowledge
        return {"name": name, "method": model.method, "lives": len(known.trained_on), "validation": known.validation}

    @contextmanager
    def changed(self, name: str, content: bytes | None) -> Iterator[None]:
        """A transaction in which a model's file is another, or with None is gone."""
        if content is not None:
            _known(_model_of(content), content)
        with self._database.lock:
            try:
                with self._database.transaction():
                    if content is None and assets.model_file(self._database, name) is None:
                        raise UnknownAssetError(f"there is no model {name!r}")
                    assets.put_model(self._database, name, content)
                    self._stored.cache_clear()
                    yield
            finally:
                self._stored.cache_clear()

    def check(self, name: str | None, arrival: Arrival) -> None:
        """Refuse what a network cannot read."""
        if feature_set := (known := self.get(name)).feature_set:
            if not (waveform := acceleration_waveform(arrival.captures[0].signals) if arrival.captures else None):
                raise InputError(f"its model, {known.model.method}, needs waveforms of acceleration")
            feature_set.check(waveform)


def _known(model: Model, content: bytes) -> Known:
    if model.neural:
        require_nets()
    return Known(model, hashlib.sha256(content).hexdigest()[:16])


def _model_of(content: bytes) -> Model:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        (path := Path(folder, "model")).write_bytes(content)
        try:
            return load(path)
        except ModelFileError as error:
            raise ModelFileError(str(error).replace(str(path), "the model")) from None


def file_of(model: Model) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model"))
        return path.read_bytes()
