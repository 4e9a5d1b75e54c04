heddle_test(instructions SOURCES lanes_test.cpp select_test.cpp LINK heddle_compiler)
target_compile_definitions(instructions_test PRIVATE MANUAL_PAGE="${PROJECT_SOURCE_DIR}/docs/instructions.md")
heddle_python_tests(instructions sweep_test.py matrix_sweep_test.py)
