"""The model file: safetensors, with a JSON manifest and a checksum in its header."""

import hashlib
import json
import os
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from lifeleft.errors import ModelFileError
from lifeleft.features.sets import AmplitudeFeatures, CustomFeatures, EntropyFeatures, MixedFeatures
from lifeleft.files import write_atomically
from lifeleft.forecast.fitted import Knowledge
from lifeleft.forecast.inputs import FusedInputs, IndicatorInputs, ScaledInputs, SelectedInputs
from lifeleft.forecast.methods import Method
from lifeleft.forecast.network import Network, Recipe

FORMAT = 2
MAX_BYTES = 2**30
_FEATURES = {each.kind: each for each in (MixedFeatures, AmplitudeFeatures, EntropyFeatures)}
_INPUTS = {each.kind: each for each in (SelectedInputs, IndicatorInputs, FusedInputs, ScaledInputs)}
# Settings that format 1 did not store, by the kind of features or inputs, as its models were trained.
_FORMAT_1_SETTINGS = {"entropy": {"padded": True}, "selected": {"one_direction": False}}
# What format 1 called its forecasters, with the phase and the covariates of each regression.
_FORMAT_1_REGRESSIONS: dict[str, list[tuple[str, tuple[str, ...]]]] = {
    "stages": [("gradual", ("severity", "log_onset_share")), ("stepped", ("severity", "log_step_share"))],
    "network": [("worn", ("logit_fraction", "log_onset_share"))],
    "trend": [("worn", ("log_trend_share",))],
    "age": [],
}
_LEARNED = "learned/"


def _checksum(manifest: str, arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(manifest.encode())
    for name in sorted(arrays):
        digest.update(name.encode() + arrays[name].tobytes())
    return digest.hexdigest()


def _settings(part: Any) -> dict[str, Any]:
    """The fields of a dataclass that JSON can hold."""
    values = {each.name: getattr(part, each.name) for each in fields(part)}
    return {name: value for name, value in values.items() if isinstance(value, str | int | float | tuple | None)}


def write(path: str | os.PathLike[str], knowledge: Knowledge, network: Network | None) -> None:
    described: dict[str, Any] = {"knowledge": knowledge.model_dump(), "network": None}
    arrays = {}
    if network:
        recipe = network.recipe
        parts = {
            name: _settings(part) | {"kind": part.kind}
            for name, part in (("features", recipe.features), ("inputs", recipe.inputs))
        }
        described["network"] = {"recipe": _settings(recipe), "width": network.width, **parts}
        arrays = {
            f"inputs/{name}": value for name, value in vars(recipe.inputs).items() if isinstance(value, np.ndarray)
        }
        arrays |= {
            f"{member}/{name}": value
            for member, weights in enumerate(network.weights)
            for name, value in weights.items()
        }
    if knowledge.learned:
        arrays |= {_LEARNED + name: value for name, value in knowledge.learned.arrays.items()}
    arrays = {name: np.array(value, order="C") for name, value in arrays.items()}
    manifest = json.dumps(described)
    # One entry, since safetensors orders several at random and the same model should be the same file.
    header = json.dumps({"format": FORMAT, "sha256": _checksum(manifest, arrays), "manifest": manifest})
    write_atomically(Path(path), save(arrays, {"lifeleft": header}))


def read(path: str | os.PathLike[str], method: Method | None) -> tuple[Knowledge, Network | None]:
    if not Path(path).is_file():
        raise ModelFileError(f"{path}: there is no such file; make one with lifeleft train")
    if Path(path).stat().st_size > MAX_BYTES:
        raise ModelFileError(f"{path}: it is over the limit of {MAX_BYTES >> 20} MB, so it is no lifeleft model")
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["lifeleft"])
            if header["format"] > FORMAT:
                raise ModelFileError(
                    f"{path}: it has model format {header['format']} and this release reads {FORMAT}; upgrade lifeleft"
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if _checksum(header["manifest"], arrays) != header["sha256"]:
            raise ValueError("checksum")
        described = json.loads(header["manifest"])
        known = _from_format_1(described["knowledge"]) if header["format"] == 1 else described["knowledge"]
        if known.get("learned"):
            known["learned"]["arrays"] = _under(_LEARNED, arrays)
        knowledge = Knowledge.model_validate(known)
        if not (stored := described["network"]):
            return knowledge, None
        if header["format"] == 1:
            for part in (stored["features"], stored["inputs"]):
                part |= _FORMAT_1_SETTINGS.get(part["kind"], {})
        custom = stored["features"]["kind"] == CustomFeatures.kind or "architecture" not in stored["recipe"]
        if custom and not (method and method.recipe):
            raise ModelFileError(
                f"{path}: it needs the code of {knowledge.method!r}; open it with lifeleft.load(path, method=...)"
            )
        return knowledge, _network(stored, arrays, method.recipe if method else None)
    except ModelFileError:
        raise
    except (SafetensorError, OSError, ValueError, KeyError, TypeError):
        raise ModelFileError(f"{path}: it is damaged or is no lifeleft model; copy it again, or train anew") from None


def _from_format_1(known: dict[str, Any]) -> dict[str, Any]:
    name = known.pop("forecaster")
    regressions = [
        {"phase": phase, "covariates": covariates, **fitted}
        for (phase, covariates), fitted in zip(_FORMAT_1_REGRESSIONS[name], known.pop("shares"), strict=True)
    ]
    aft = {"regressions": regressions, "lifetime": known.pop("life"), "survival": name != "stages"}
    return known | {"aft": aft}


def _under(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    return {name.removeprefix(prefix): value for name, value in arrays.items() if name.startswith(prefix)}


def _network(stored: dict[str, Any], arrays: dict[str, np.ndarray], given: Recipe | None) -> Network:
    kind = stored["features"].pop("kind")
    if given and kind == CustomFeatures.kind:
        features = replace(given.features, **stored["features"] | {"channels": tuple(stored["features"]["channels"])})
    else:
        features = TypeAdapter(_FEATURES[kind]).validate_python(stored["features"])
    inputs = _INPUTS[stored["inputs"].pop("kind")](**stored["inputs"], **_under("inputs/", arrays))
    recipe = Recipe(features, inputs, **{"architecture": given and given.architecture, **stored["recipe"]})
    return Network(recipe, [_under(f"{member}/", arrays) for member in range(recipe.members)], stored["width"])
