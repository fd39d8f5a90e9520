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
from lifeleft.forecast.evidence import FORECASTERS
from lifeleft.forecast.inputs import FusedInputs, IndicatorInputs, ScaledInputs, SelectedInputs
from lifeleft.forecast.methods import Method, Recipe
from lifeleft.forecast.model import Knowledge
from lifeleft.forecast.network import Network

FORMAT = 2
MAX_BYTES = 2**30
_FEATURES = {each.kind: each for each in (MixedFeatures, AmplitudeFeatures, EntropyFeatures)}
_INPUTS = {each.kind: each for each in (SelectedInputs, IndicatorInputs, FusedInputs, ScaledInputs)}
# Settings that format 1 did not store, by the kind of features or inputs, as its models were trained.
_FORMAT_1_SETTINGS = {"entropy": {"padded": True}, "selected": {"one_direction": False}}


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
        knowledge = Knowledge.model_validate(described["knowledge"])
        if [len(law.coefficients) for law in knowledge.shares] != [
            len(s.prior.coefficients) for s in FORECASTERS[knowledge.forecaster]
        ]:
            raise ValueError("shares")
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


def _network(stored: dict[str, Any], arrays: dict[str, np.ndarray], given: Recipe | None) -> Network:
    def under(prefix: object) -> dict[str, Any]:
        return {name.partition("/")[2]: value for name, value in arrays.items() if name.startswith(f"{prefix}/")}

    kind = stored["features"].pop("kind")
    if given and kind == CustomFeatures.kind:
        features = replace(given.features, **stored["features"] | {"channels": tuple(stored["features"]["channels"])})
    else:
        features = TypeAdapter(_FEATURES[kind]).validate_python(stored["features"])
    inputs = _INPUTS[stored["inputs"].pop("kind")](**stored["inputs"], **under("inputs"))
    recipe = Recipe(features, inputs, **{"architecture": given and given.architecture, **stored["recipe"]})
    return Network(recipe, [under(member) for member in range(recipe.members)], stored["width"])
