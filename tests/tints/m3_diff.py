"""How two M3 models differ: each standard material field by field, and all other chunks byte by byte."""

import struct
from pathlib import Path
from typing import NamedTuple

REF_BYTES = 12
# The words of a layer that hold its constant colour and its multiply, and those of a material's emissive multiplier.
LAYER_COLOUR = {24, 28, 56, 60}
MATERIAL_COLOUR = {48}
LAYER_FLAGS, CONSTANT = 36, 0x400
DECAL, MODULATE = 1, 0


class Chunk(NamedTuple):
    tag: str
    version: int
    length: int
    data: bytes


class Model:
    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        table, count = struct.unpack_from("<2I", data, 4)
        entries = [struct.unpack_from("<4s3I", data, table + 16 * index) for index in range(count)]
        ends = [entry[1] for entry in entries[1:]] + [table]
        self.chunks = [
            Chunk(tag[::-1].strip(b"\0").decode(), version, length, data[start:end])
            for (tag, start, length, version), end in zip(entries, ends, strict=True)
        ]

    def follow(self, record: bytes, at: int) -> bytes:
        count, index = struct.unpack_from("<2I", record, at)
        return self.chunks[index].data if count else b""

    def text(self, record: bytes, at: int) -> str:
        return self.follow(record, at).split(b"\0")[0].decode("latin-1")

    def materials(self) -> list[tuple[bytes, range]]:
        """Each with the offsets of its references to layers."""
        chunk = next(chunk for chunk in self.chunks if chunk.tag == "MAT_")
        size, first, slots = {15: (268, 52, 13), 19: (340, 52, 18), 20: (352, 64, 18)}.get(chunk.version, (280, 52, 14))
        layers = range(first, first + slots * REF_BYTES, REF_BYTES)
        return [(chunk.data[index * size : (index + 1) * size], layers) for index in range(chunk.length)]

    def is_used(self, layer: bytes) -> bool:
        return bool(layer and (self.text(layer, 4) or word(layer, LAYER_FLAGS) & CONSTANT))


def word(record: bytes, at: int) -> int:
    return int.from_bytes(record[at : at + 4], "little")


def changed_words(before: bytes, after: bytes) -> set[int]:
    """Chunks are padded in more than one way, so only what both have is compared."""
    return {at for at in range(0, min(len(before), len(after)) - 3, 4) if word(before, at) != word(after, at)}


def layer_bytes(model: Model) -> int:
    version = next(chunk.version for chunk in model.chunks if chunk.tag == "LAYR")
    return {23: 428, 24: 436, 25: 468, 26: 464}.get(version, 356)


def layers_of(model: Model, material: bytes, layers: range) -> list[tuple[bytes, int | None]]:
    """Each with its op, if its slot has one."""
    # Newer models have a gloss layer before the emissive ones.
    emissive = 3 if len(layers) == 13 else 4
    op_offsets = {DECAL: 4, emissive: 8, emissive + 1: 12}
    ops = {slot: word(material, layers.stop + offset) for slot, offset in op_offsets.items()}
    return [(model.follow(material, at), ops.get(slot)) for slot, at in enumerate(layers)]


def material_differences(old: Model, new: Model, before: bytes, after: bytes, layers: range) -> list[str]:
    found = set()
    own = {at for at in changed_words(before, after) if not layers.start <= at < layers.stop}
    olds, news = layers_of(old, before, layers), layers_of(new, after, layers)
    if sum(old.is_used(layer) for layer, _ in olds) != sum(new.is_used(layer) for layer, _ in news):
        # A layer may have moved on a slot to make room, so those in use are paired in their order.
        olds, news = [one for one in olds if old.is_used(one[0])], [one for one in news if new.is_used(one[0])]
        tints = [(layer, op) for layer, op in news if op == MODULATE and word(layer, LAYER_FLAGS) & CONSTANT]
        if not tints or len(news) != len(olds) + 1:
            return ["the number of layers"]
        news.remove(tints[0])
        found.add("a layer that holds only the tint")
        own -= {layers.stop + offset for offset in (4, 8, 12)}
    found |= {"colour" if at in MATERIAL_COLOUR else f"MAT_ word {at}" for at in own}
    for (one, old_op), (other, new_op) in zip(olds, news, strict=True):
        changed = {at for at in changed_words(one[: layer_bytes(old)], other) if not 4 <= at < 4 + REF_BYTES}
        found |= {"colour" if at in LAYER_COLOUR else f"LAYR word {at}" for at in changed}
        if one and old.text(one, 4) != new.text(other, 4):
            found.add("colour")
        if old.is_used(one) and old_op != new_op:
            found.add("a layer's op")
    return sorted(found)


def other_chunks(old: Model, new: Model) -> list[str]:
    """The tags of those that have changed. Keys of colours and of single numbers may take the tint."""
    found = {chunk.tag for chunk in new.chunks[len(old.chunks) :]}
    for before, after in zip(old.chunks[1:], new.chunks[1:], strict=False):
        is_same_shape = before[:3] == after[:3]
        if not is_same_shape or before.tag not in ("COL", "REAL") and changed_words(before.data.rstrip(b"\xaa"), after.data):
            found.add(before.tag)
    return sorted(found - {"MAT_", "LAYR", "CHAR"})


def compare(old: Path, new: Path, names: list[str], _tint: tuple[float, ...]) -> dict[str, list[str]]:
    before, after = Model(old), Model(new)
    others, found = other_chunks(before, after), {}
    stored = [before.text(material, 0) for material, _ in before.materials()]
    for index, ((one, layers), (other, _)) in enumerate(zip(before.materials(), after.materials(), strict=True)):
        name = stored[index]
        if stored.count(name) > 1 or not name:
            name += f"({stored[: index + 1].count(name)})"
        changes = material_differences(before, after, one, other, layers)
        if name in names:
            found[name] = changes + others
        elif changes:
            found[name] = ["a material that was not edited"]
    return found
