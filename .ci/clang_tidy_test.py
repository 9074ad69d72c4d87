"""Plants faults in a tiny project, to show that joining sources and caching verdicts hide none."""

import contextlib
import io
import json
import re
import shutil
import tempfile
import unittest
from pathlib import Path

import clang_tidy

PROJECT = {
    "shared.hpp": "#pragma once\nnamespace n {\nint one();\n}\n",
    "given.hpp": "#pragma once\nint given();\n",
    "ratio.hpp": "#pragma once\ntemplate <class T>\ndouble half(T x) { return 1.0 * (x / 2); }\n",
    "a.cpp": '#include "shared.hpp"\nint a() { return n::one(); }\n',
    "b.cpp": '#include "shared.hpp"\nusing n::one;\nint b() { return one(); }\n',
    "c.cpp": '#include "ratio.hpp"\ndouble c() { return half(1.0); }\n',
}


class PlantedFaults(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()

    def lint(self, changes: dict[str, str]) -> str:
        """The report on a new checkout of the project. The checkouts share their verdicts."""
        root = Path(tempfile.mkdtemp(prefix="a checkout ", dir=self.folder))
        core, build = root / "core", root / "build"
        core.mkdir()
        build.mkdir()
        shutil.copy(Path(__file__).parents[1] / ".clang-tidy", root)
        for name, text in (PROJECT | changes).items():
            (core / name).write_text(text)
        sources = sorted(core.glob("*.cpp"))
        command = f"c++ -std=c++20 -Winvalid-pch -include '{core}/given.hpp' -o object -c source"
        entries = [{"directory": str(build), "command": command, "file": str(s)} for s in sources]
        (build / "compile_commands.json").write_text(json.dumps(entries))

        with contextlib.redirect_stdout(io.StringIO()) as report:
            passed = clang_tidy.check(sources, root, ["core"], self.folder / "passes")
        self.assertEqual(passed, "FAILED" not in report.getvalue())
        return report.getvalue()

    def expect(self, changes: dict[str, str], finding: str, failing: list[str]) -> None:
        for _ in ("cold", "with the others' verdicts cached"):
            report = self.lint(changes)
            self.assertRegex(report, finding)
            self.assertEqual(sorted(re.findall(r"FAILED core/(.*)", report)), failing)

    def test_checkouts_share_verdicts_until_a_header_changes(self) -> None:
        self.assertEqual(self.lint({}).count("ok "), 3)
        self.assertEqual(self.lint({}), "3 of 3 sources pass\n")
        header = PROJECT["shared.hpp"] + "int BadName();\n"
        self.expect({"shared.hpp": header}, r"shared.hpp:5:.*naming", ["a.cpp", "b.cpp"])

    def test_a_finding_in_a_source_has_its_own_line(self) -> None:
        source = PROJECT["b.cpp"] + "int* nothing = 0;\n"
        self.expect({"b.cpp": source}, r"b.cpp:4:.*use-nullptr", ["b.cpp"])

    def test_a_template_is_checked_as_each_source_uses_it(self) -> None:
        source = '#include "ratio.hpp"\ndouble c() { return half(1); }\n'
        self.expect({"c.cpp": source}, r"ratio.hpp:3:.*integer-division", ["c.cpp"])

    def test_a_later_source_hides_no_unused_declaration(self) -> None:
        source = PROJECT["a.cpp"].replace("n::one()", "1") + "using n::one;\n"
        self.expect({"a.cpp": source}, r"a.cpp:3:.*unused-using-decls", ["a.cpp"])

    def test_an_earlier_source_hides_no_missing_include(self) -> None:
        changes = {
            "a.cpp": '#include "given.hpp"\nint a() { return given(); }\n',
            "b.cpp": "int b() { return given(); }\n",
        }
        self.expect(changes, r"b.cpp:1:.*undeclared identifier", ["b.cpp"])

    def test_sources_may_define_one_name(self) -> None:
        source = "namespace {\n  int indented_past_the_guess = 0;\n}\n"
        self.assertIn("3 of 3", self.lint({"a.cpp": source, "b.cpp": source}))


if __name__ == "__main__":
    unittest.main()
