"""Tints every material of a folder of game files, exports it into its file, and says what else has changed.

It prints a line for each material that is refused or differs in more than its colour, and then the counts.
The files are compared by parsers that share no code with Fourpass.
"""

import argparse
import importlib
import json
import re
import subprocess
import tempfile
import zlib
from collections import Counter
from pathlib import Path
from typing import Any

TINT = (0.9, 0.6, 0.3)

# For each target: the module that compares its files, and their endings.
FORMATS = {
    "quake3": ("shader_diff", [".shader"]),
    "morrowind": ("nif_diff", [".nif"]),
    "oblivion": ("nif_diff", [".nif"]),
    "gamebryo": ("nif_diff", [".nif"]),
    "sc2": ("m3_diff", [".m3"]),
    "thug2": ("archive_diff", [".pre", ".prx"]),
    "lithtech": ("dtx_diff", [".dtx"]),
}

# Ways to wire one tint. COLOUR stands for the link that it tints.
NODES = {
    "Multiply": f"Multiply(a: COLOUR, b: {TINT})",
    "Adjust": f"Adjust(color: COLOUR, multiply: {TINT})",
    "Blend": f"Blend(mode: Modulate, base: COLOUR, layer: {TINT}, clamp: false)",
}

Report = dict[str, Any]


def first_texmap(text: str, link: str) -> re.Match[str] | None:
    """The first one that gives its colour to `link`, and whose own tint is not wired."""
    name = link.strip('"').removesuffix(".rgb")
    node = re.search(rf'^        "{re.escape(name)}": (\w+)\((.*?)\),\n(?=        "|    }})', text, re.MULTILINE | re.DOTALL)
    if node is None:
        return None
    if node[1].endswith("Texmap"):
        return None if 'multiply: "' in node[2] else node
    links = re.findall(r'\b(?:base|layer|a|b|color): ("[^"]*")', node[2])
    return next(filter(None, (first_texmap(text, link) for link in links)), None)


def with_tinted_texmap(text: str, texmap: re.Match[str]) -> str:
    own = re.search(r",\s*multiply: (\([^)]*\)|[-\d.e]+)", texmap[2])
    factors = [float(part) for part in own[1].strip("()").split(",")] if own else [1.0]
    if len(factors) == 1:
        factors *= 4
    tinted = (*(factor * part for factor, part in zip(factors, TINT, strict=False)), *factors[3:])
    others = texmap[2].replace(own[0], "") if own else texmap[2]
    return f"{text[: texmap.start(2)]}multiply: {tinted}, {others}{text[texmap.end(2) :]}"


def tint(material: Path, node: str) -> bool:
    """Returns whether it has a colour to tint."""
    text = material.read_text()
    colour = re.search(r'\n    output: \(\s*color: ("[^"]*"|[\d.]+|\([^)]*\))', text)
    if colour is None:
        return False
    if node == "Texmap":
        texmap = first_texmap(text, colour[1])
        if texmap is not None:
            material.write_text(with_tinted_texmap(text, texmap))
        return texmap is not None
    text = text[: colour.start(1)] + '"my tint"' + text[colour.end(1) :]
    entry = '"my tint": ' + NODES[node].replace("COLOUR", colour[1]) + ","
    if "nodes: {" not in text:
        text = text.replace("\n    output: (", "\n    nodes: {},\n    output: (", 1)
    material.write_text(text.replace("nodes: {", "nodes: {" + entry, 1))
    return True


def has_textures(imported: Report) -> bool:
    return "placeholder" not in json.dumps(imported["messages"])


def errors(material: Report) -> list[str]:
    return [said["message"] for said in material["messages"] if said["severity"] == "error"]


class Survey:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.counts: Counter[str] = Counter()
        self.compare = importlib.import_module(FORMATS[options.target][0]).compare

    def run(self, *arguments: str | Path) -> list[Report]:
        game = ["--game", self.options.game] if self.options.game else []
        report = subprocess.run([self.options.fourpass, *arguments, *game, "--json"], capture_output=True, check=False)
        return list(json.loads(report.stdout)["materials"])

    def try_file(self, file: Path, work: Path) -> None:
        imported = self.run("import", file, "-o", work / "in")
        for material in imported:
            if not material["ok"]:
                self.counts["not imported"] += 1
                print("NOT IMPORTED", file, material["name"], errors(material))
        imported = [material for material in imported if material["ok"]]
        wanted = [material for material in imported if has_textures(material) != self.options.lacking]
        chosen = [material for material in wanted if tint(work / "in" / material["files"][0], self.options.node)]
        if not chosen:
            return
        graphs = [work / "in" / material["files"][0] for material in chosen]
        self.counts["files"] += 1
        self.counts["materials"] += len(chosen)
        self.counts["materials that `check` rejects"] += sum(not material["ok"] for material in self.run("check", *graphs))
        exported = self.run("export", *graphs, "--target", self.options.target, "--into", file, "-o", work / "out")
        for material in exported:
            if not material["ok"]:
                self.counts["materials refused"] += 1
                print("REFUSED", file, material["name"], errors(material))
        names = [material["name"] for material in exported if material["ok"]]
        if names:
            copy = next(path for path in (work / "out").rglob("*") if path.name == file.name)
            for part, differences in self.compare(file, copy, names, TINT).items():
                self.counts[verdict(differences)] += 1
                if differences != ["colour"]:
                    print("DIFFERS" if differences else "UNCHANGED", file, part, differences)


def verdict(differences: list[str]) -> str:
    others = [difference for difference in differences if difference != "colour"]
    if others:
        return "differ in: " + ", ".join(others)
    return "differ only in colours and textures" if differences else "did not change"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fourpass")
    parser.add_argument("target", choices=FORMATS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--game", help="where else to look for textures")
    parser.add_argument("--node", choices=[*NODES, "Texmap"], default="Multiply", help="the node that holds the tint")
    parser.add_argument("--one-in", type=int, default=1, help="take a sample of the files, by a hash of their names")
    parser.add_argument("--lacking", action="store_true", help="take the materials that lack a texture instead")
    options = parser.parse_args()

    survey = Survey(options)
    for file in sorted(options.folder.rglob("*")):
        is_drawn = zlib.crc32(file.name.encode()) % options.one_in == 0
        if file.suffix.lower() in FORMATS[options.target][1] and is_drawn:
            with tempfile.TemporaryDirectory() as work:
                survey.try_file(file, Path(work))
    for name, count in sorted(survey.counts.items()):
        print(f"{count:6} {name}")


if __name__ == "__main__":
    main()
