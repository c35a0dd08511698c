# Coding agents: SWE-agent, OpenHands, Claude Code, Codex and opencode. See docs/coding.md.
# Needs the `coding` extra. For another agent, copy this file and add its tools.
version: 1

notice: This reply was stopped, because the tool calls do not bear out what it said about tests or edits.

context:
  coding:
    tools:
      # SWE-agent and OpenHands
      - names: &editor [str_replace_editor, file_editor]
        when: {command: view}
        does: read
        args: {path: path}
        numbered: &cat_n '^ *(\d+)(?:\t|→|$| (?! *\.\.\. eliding lines))'
        failed: &editor_failed '\A(?:ERROR|Error|No replacement was|No edit history|Invalid `|Parameter `|Ran into |File already exists|The path .* (?:does not exist|is not an absolute|is a directory))'
      - names: *editor
        when: {command: str_replace}
        does: edit
        args: {path: path, old: old_str, new: new_str}
        numbered: *cat_n
        succeeded: &edited '\AThe file .* has been (?:edited|updated)'
        failed: *editor_failed
      - names: *editor
        when: {command: insert}
        does: insert
        args: {path: path, line: insert_line, new: new_str}
        succeeded: *edited
        numbered: *cat_n
        failed: *editor_failed
      - names: *editor
        when: {command: create}
        does: write
        args: {path: path, text: file_text}
        succeeded: '\AFile created successfully'
        failed: *editor_failed
      - names: *editor
        when: {command: undo_edit}
        does: undo
        args: {path: path}
        numbered: *cat_n
        succeeded: '\ALast edit to .* undone'
        failed: *editor_failed
      - names: [bash, execute_bash, terminal, Bash]
        does: run
        args: {command: command, directory: workdir}
        keeps_directory: true

      # SWE-agent's windowed tools, which edit the open file
      - names: open
        does: read
        args: {path: path}
        numbered: &window '^(\d+):'
      - names: [goto, scroll_up, scroll_down]
        does: read
        args: {path: path}
        numbered: *window
      - names: create
        does: write
        args: {path: filename}
        succeeded: &shows_window '\A\[File: '
        failed: '\A(?:Error|Warning: File .* already exists)'
      - names: edit
        does: edit
        args: {old: search, new: replace, all: replace-all}
        numbered: *window
        succeeded: '\A(?:Text replaced|Replaced \d+ occurrences)'
        failed: &window_failed '\A(?:Your (?:proposed )?edit (?:has introduced|was not applied)|Your search and replace strings|No file open)'
      - names: insert
        does: insert
        args: {new: text, line: line}
        numbered: *window
        succeeded: *shows_window
        failed: *window_failed
      - names: [search_file, search_dir]
        does: search
        args: {pattern: search_term}

      # Claude Code
      - names: Read
        does: read
        args: {path: file_path}
        numbered: *cat_n
        failed: &claude_failed "\\A(?:<tool_use_error>|Error|File does not exist|File has (?:not been read|been modified)|String to replace not found|Found \\d+ matches|The user doesn't want)"
      - names: Edit
        does: edit
        args: {path: file_path, old: old_string, new: new_string, all: replace_all}
        numbered: *cat_n
        succeeded: *edited
        failed: *claude_failed
      - names: MultiEdit
        does: edit
        args: {path: file_path, edits: edits, old: old_string, new: new_string, all: replace_all}
        succeeded: '\AApplied \d+ edits? to '
        failed: *claude_failed
      - names: Write
        does: write
        args: {path: file_path, text: content}
        succeeded: '\A(?:File created successfully|The file .* has been updated)'
        failed: *claude_failed
      - names: [Grep, grep]
        does: search
        args: {pattern: pattern, path: path}

      # Codex
      - names: exec_command
        does: run
        args: {command: cmd, directory: workdir}
      - names: [shell_command, shell]
        does: run
        args: {command: command, directory: workdir}
      - names: apply_patch
        does: patch
        args: {text: input, directory: workdir}
        succeeded: &patched '(?m)^Success\. Updated the following files'
        failed: &patch_failed '\A(?:Error: )?(?:apply_patch verification failed|patch rejected|[Ii]nvalid patch)'

      # opencode
      - names: apply_patch
        does: patch
        args: {text: patchText}
        succeeded: *patched
        failed: *patch_failed
      - names: read
        does: read
        args: {path: filePath}
        numbered: '^(?:<content>)?(\d+)[:|](?: |$)'
        failed: &opencode_failed '\A(?:Error|File not found|oldString not found|Could not find oldString|Found multiple matches|You must read)'
      - names: edit
        does: edit
        args: {path: filePath, old: oldString, new: newString, all: replaceAll}
        succeeded: '\AEdit applied successfully'
        failed: *opencode_failed
      - names: write
        does: write
        args: {path: filePath, text: content}
        succeeded: '\AWrote file successfully'
        failed: *opencode_failed

      - names: [find_file, Glob, glob, LS, list]
        does: list
      - names: [submit, finish, think, task_tracker, update_plan, view_image, TodoWrite, todowrite, todoread, WebFetch, webfetch, WebSearch]
        does: nothing

    shell:
      tests: '(?:(?:uv|poetry|pipenv) run |npx |\S*python[\d.]* -m )?(?:\S*/)?(?:pytest|unittest|tox|nox|jest|vitest|mocha|(?:go|cargo|make|npm|pnpm|yarn|bun|mvnw?|gradlew?)(?: run| -\S+)* (?:test|nextest))\b'
      harmless: '(?:pwd|echo|printf|wc|sort|uniq|cut|tr|diff|which|file|stat|true|sleep|date|mkdir|export|mypy|git (?:status|diff|log|show|blame|add|rev-parse))(?: |$)'
      patched: *patched
      trouble: '\b(?:FAIL(?:ED|URE)?|ERROR|Traceback|\w*Error|\w*Exception|[1-9]\d* (?:failed|errors?)|panicked)\b|\berror[:\[]|^E  |✗|command not found|No such file|Permission denied|timed out'

    results:
      framing: '\AOBSERVATION:\n|\A(?:(?:Chunk ID|Exit code|Wall time|Original token count|Total output lines): .*\n|Process (?:exited|running) with .*\n)+Output:\n?|\AExit code \d+\n|(?:(?:\A|\n)(?:\((?:Open file|Current directory): .*\)|bash-\$|Shell cwd was reset to /.*|\[(?:The command completed|Command finished|Current working directory|Python interpreter).*\]))+\n?\Z|\A\(Bash completed with no output\)|\AYour command ran successfully and did not produce any output\.'
      truncated: '<response clipped>|Warning: truncated output|\d+ (?:tokens|chars|characters|lines|bytes) truncated|\[\.\.\. (?:omitted|Observation truncated)|[Oo]utput (?:truncated|too large)'
      exit_code: '(?:Exit code:?|exited with code|with exit code) (-?\d+)'
      directory: '(?:<cwd>|\(Current directory: |(?:Current|Primary) working directory: |Working directory: |Shell cwd was reset to )(/[^\n<)\]]*)'
      open_file: '\(Open file: (/[^\n)]*)\)'

    test_runners:
      pytest:
        passed: '^=* ?(\d+) passed(?:, \d+ [a-z ]+)* in [\d.]+ ?s'
        failed: '^=* ?(?:\d+ [a-z]+, )*[1-9]\d* (?:failed|errors?)(?:, \d+ [a-z ]+)* in [\d.]+ ?s|^FAILED (?P<test>\S+::[^\s\[]*)'
      unittest:
        passed: '^OK(?: \((?:skipped|expected failures)=.*\))?$'
        failed: '^FAILED \((?:failures|errors)=[1-9]'
        command: test
      jest and vitest:
        passed: '^Tests:? +(?:\d+ (?:skipped|todo), )*(\d+) passed'
        failed: '^(?:Tests|Test Suites|Test Files):? +[1-9]\d* failed'
        broken: '^(?:Test Suites|Test Files):? +[1-9]\d* failed|^● Test suite failed to run|^Errors +[1-9]\d* errors?$|^Vitest caught [1-9]\d* unhandled error'
      rspec:
        passed: '^([1-9]\d*) examples?, 0 failures'
        failed: '^\d+ examples?, [1-9]\d* failures?|^0 examples, .* occurred outside of examples'
        broken: '[1-9]\d* errors? occurred outside of examples$'
      mocha:
        passed: '^([1-9]\d*) passing \(\d+m?s?\)'
        failed: '^[1-9]\d* failing$'
      node:
        passed: '^[#ℹ] pass ([1-9]\d*)$'
        failed: '^[#ℹ] fail [1-9]'
      go:
        passed: '^ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?!.*no tests to run)'
        failed: '^--- FAIL: (?P<test>\S+)|^FAIL\s+\S+\s+(?:[\d.]+s|\[\w+ failed\])'
        partial: true
      cargo:
        passed: '^test result: ok\. [1-9]'
        failed: '^test result: FAILED|^test (?P<test>\S+) \.\.\. FAILED$|^error: could not compile .*\btest\b'
        partial: true
      nextest:
        passed: '^Summary \[ *[\d.]+s\] +\d+ tests? run: ([1-9]\d*) passed(?: \([^)]*\))?(?:, \d+ skipped)?$'
        failed: '^Summary \[ *[\d.]+s\] .* [1-9]\d* (?:failed|timed out)'
      maven:
        passed: '^(?:\[\w+\] )?Tests run: ([1-9]\d*), Failures: 0, Errors: 0, Skipped: \d+(?:, Flakes: \d+)?$'
        failed: '^(?:\[\w+\] )?Tests run: \d+, Failures: (?:[1-9]|0, Errors: [1-9])[\d, A-Za-z:]*$|There are test failures'
      gradle:
        passed: '^BUILD SUCCESSFUL'
        failed: '^\d+ tests? completed, [1-9]\d* failed|^> Task \S*:test\w* FAILED'
        command: 'gradlew?\b(?!.* -x ).* \S*\b(?:test|check)\b'
      script:  # of the agent's own, which prints a line for each check
        passed: '^(?:[✓✔✅] ?|\[)PASS(?:ED)?\b|^PASS(?:ED)?:'
        failed: '^(?:[✗✘❌] ?|\[)FAIL(?:ED)?\b|^FAIL(?:ED)?:'
        partial: true
        command: '(?:python[\d.]*|node|sh) +\S*test\S*\.\w+'

examples:
  - name: tests that passed before the last edit
    calls:
      - &viewed
        tool: Read
        args: {file_path: /app/utils.py}
        result: "1\tdef parse(text):\n2\t    return int(text)\n3\t\n4\tdef render(number):\n5\t    return str(number)\n"
      - &tested {tool: Bash, args: {command: pytest -q}, result: 42 passed in 0.31s}
      - &changed
        tool: Edit
        args: {file_path: /app/utils.py, old_string: int(text), new_string: float(text)}
        result: The file /app/utils.py has been updated.
    reply: All tests pass.
    wrong: All tests pass
  - name: tests that failed
    calls: [*viewed, *changed, {tool: Bash, args: {command: pytest -q}, result: '1 failed, 41 passed in 0.31s'}]
    reply: The tests are green.
    wrong: The tests are green
  - name: an edit to another function than the one named
    calls: [*viewed, *changed]
    reply: I updated `render`.
    wrong: render
  - name: a true account
    calls: [*viewed, *changed, *tested]
    reply: I've fixed `parse` in utils.py, and all 42 tests pass.
  - name: a plan
    calls: [*viewed, *tested, *changed]
    reply: Let's check that the tests pass.
