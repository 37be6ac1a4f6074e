"""How the shaders of two Quake 3 scripts differ, line by line."""

import codecs
import difflib
import re
from pathlib import Path

TOKEN = re.compile(r'//[^\n]*|/\*.*?\*/|"[^"\n]*"|[{}]|[^\s{}]+', re.DOTALL)
COLOUR = re.compile(r"rgbgen (const|wave|identity)")
OWN_IMAGES = "textures/fourpass/"

TINT_STAGE = re.compile(
    r"\{ map \$whiteimage blendfunc (filter|gl_dst_color gl_zero)( depthfunc equal)? rgbgen const \( [\d. ]+\) \}"
)

Line = tuple[str, ...]


def shaders(path: Path) -> dict[str, list[Line]]:
    """The lines of each, as words in lower case. A brace is a line of its own. The first of a name counts."""
    text = path.read_bytes().replace(codecs.BOM_UTF8, b"").decode("latin-1")
    found: dict[str, list[Line]] = {}
    lines: list[Line] = []
    depth, end, name = 0, 0, ""
    for token in TOKEN.finditer(text):
        word = token.group().strip('"').lower().replace("\\", "/")
        if token.group().startswith(("//", "/*")):
            continue
        if depth == 0 and word != "{":
            name, lines = word, []
        elif word in ("{", "}") or "\n" in text[end : token.start()] or lines[-1] in (("{",), ("}",)):
            lines.append((word,))
        else:
            lines[-1] += (word,)
        depth, end = max(depth + (word == "{") - (word == "}"), 0), token.end()
        if depth == 0 and word == "}":
            found.setdefault(name, lines)
    return found


def written_out(lines: list[Line], others: dict[str, list[Line]]) -> list[Line]:
    """With the lines of Warsow's `template NAME ARGUMENT...` in its place."""
    whole: list[Line] = []
    for line in lines:
        if line[0] == "template" and line[1] in others:
            for template_line in others[line[1]][1:-1]:
                text = " ".join(template_line)
                for number, argument in enumerate(line[2:], 1):
                    text = text.replace(f"${number}", argument)
                whole.append(tuple(text.split()))
        else:
            whole.append(line)
    return whole


def has_new_images(old: Line, new: Line) -> bool:
    # Warsow's bare `material` names the image that is called as its shader is.
    old = ("material", "") if old == ("material",) and len(new) == 2 else old
    return len(old) == len(new) and all(a == b or b.startswith(OWN_IMAGES) for a, b in zip(old, new, strict=True))


def without_tint_stage(lines: list[Line]) -> list[list[Line]]:
    """Each way to take out a stage that only multiplies by a constant colour."""
    stages = [(start, lines.index(("}",), start) + 1) for start, line in enumerate(lines) if start and line == ("{",)]
    tints = [(start, end) for start, end in stages if TINT_STAGE.fullmatch(" ".join(map(" ".join, lines[start:end])))]
    return [lines[:start] + lines[end:] for start, end in tints]


def differences(before: list[Line], after: list[Line]) -> list[str]:
    if before == after:
        return []
    if after.count(("{",)) != before.count(("{",)):
        rests = [differences(before, rest) for rest in without_tint_stage(after)]
        return ["a stage that holds only the tint", *min(rests, key=len)] if rests else ["the number of stages"]
    old, new = ([line for line in lines if not COLOUR.match(" ".join(line))] for lines in (before, after))
    found = {"colour"}
    for _, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, old, new, False).get_opcodes():
        gone, come = old[old_start:old_end], new[new_start:new_end]
        if len(gone) != len(come) or not all(map(has_new_images, gone, come)):
            found.update(line[0] for line in gone + come)
    return sorted(found)


def compare(old: Path, new: Path, names: list[str], _tint: tuple[float, ...]) -> dict[str, list[str]]:
    before, after = shaders(old), shaders(new)
    edited = {name.lstrip("\ufeff").lower().replace("\\", "/") for name in names}
    found = {}
    for name in before:
        changes = differences(written_out(before[name], before), written_out(after.get(name, []), after))
        if name in edited or name.rsplit(".", 1)[0] in edited:
            found[name] = changes
        elif changes:
            found[name] = ["a shader that was not edited"]
    return found
