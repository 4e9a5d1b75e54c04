"""The project's own test rules, on a small CMake project: no kind of skip may look like a pass."""
import re
from textwrap import dedent

from harness import ROOT, Scratch

PROJECT = f"""cmake_minimum_required(VERSION 3.25)
project(skips CXX)
set(PROJECT_SOURCE_DIR "{ROOT}")
find_package(fmt REQUIRED)
find_package(GTest REQUIRED)
find_package(Python3 REQUIRED)
enable_testing()
include(GoogleTest)
include("{ROOT}/scripts/cmake/targets.cmake")
add_executable(heddle IMPORTED)
set_target_properties(heddle PROPERTIES IMPORTED_LOCATION /bin/true)
heddle_python_tests(python suite.py)
heddle_test(native SOURCES suite.cpp)
"""
# Indented, or CMake would take these for classes of this file.
PYTHON_SUITE = dedent("""
    from unittest import SkipTest, TestCase, skip
    class Passing(TestCase):
        def test_passes(self): pass
    class WholeTest(Passing): pass
    @skip("needs a tool")
    class ClassTest(Passing): pass
    class MethodTest(Passing):
        def test_skips(self): self.skipTest("needs another")
    class PartTest(Passing):
        def test_skips_in_part(self):
            with self.subTest(): self.skipTest("needs a third")
    class SetUpTest(Passing):
        @classmethod
        def setUpClass(cls): raise SkipTest("needs a server")
    class FailingTest(MethodTest):
        def test_fails(self): self.fail()
    class EmptyTest(TestCase): pass
""")
NATIVE_SUITE = """#include <gtest/gtest.h>
TEST(Suite, Passes) {}
TEST(Suite, Skips) { GTEST_SKIP() << "needs a processor"; }
TEST(Suite, DISABLED_Off) {}
"""


class SkipsTest(Scratch):
    def test_each_kind_of_skip_is_shown_with_its_reason(self):
        self.write("CMakeLists.txt", PROJECT)
        self.write("suite.py", PYTHON_SUITE)
        self.write("suite.cpp", NATIVE_SUITE)
        self.call("cmake", "-S", ".", "-B", "build")
        self.call("cmake", "--build", "build")
        ctest = ["ctest", "--test-dir", "build", "--output-junit", self.folder / "results.xml"]
        printed = self.call(*ctest, status=8).stdout
        self.assertEqual(re.findall(r"(\S+) \.+ +Passed", printed),
                         ["native.Suite.Passes", "python.WholeTest"])
        self.assertEqual(re.findall(r"(\S+) \.+\*+Failed", printed),
                         ["python.FailingTest", "python.EmptyTest"])
        listed = self.call(ROOT / "scripts/list_skips", "results.xml", status=1).stdout
        self.assertEqual(listed.splitlines(), [
            "skipped: native.Suite.Skips: needs a processor",
            "skipped: native.Suite.Off: disabled",
            "skipped: python.ClassTest: needs a tool",
            "skipped: python.MethodTest: needs another",
            "skipped: python.PartTest: needs a third",
            "skipped: python.SetUpTest: needs a server",
        ])
        self.call(*ctest, "-R", "Whole|Passes")
        self.assertEqual(self.call(ROOT / "scripts/list_skips", "results.xml").stdout, "")
