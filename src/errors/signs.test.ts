import { describe, expect, it } from "vitest";
import { findError } from "./find-error.ts";

/** Each case is a log, the start of the error's text, and its kind. The logs are written by hand in each tool's form. */
type Case = [log: string, start: string, kind: string];

const traceback = (raised: string, inside = "<module>"): string =>
  `Traceback (most recent call last):\n  File "/app/job.py", line 8, in ${inside}\n    run()\n${raised}\n`;
const prefixed = (prefix: string, log: string): string => log.replace(/^(?=.)/gm, prefix);
const progress = (lines: number): string => "2026-01-15 10:00:00 INFO stored a page\n".repeat(lines);
const STEP_FAILED = "##[error]Process completed with exit code 1.";

const TOOLS: Record<string, Case[]> = {
  Python: [
    [traceback("shop.Sold: out of stock"), "shop.Sold: out of stock", "ApplicationError"],
    [
      `${traceback("KeyError: 'a'")}\nDuring handling of the above exception, another exception occurred:\n\n${traceback("ValueError: no region a")}`,
      "ValueError: no region a",
      "ApplicationError",
    ],
    [
      `${traceback("ValueError: empty")}Exception ignored in: <function Pool.__del__>\n${traceback("OSError: Connection reset by peer", "__del__")}`,
      "ValueError: empty",
      "ApplicationError",
    ],
    [
      "╭─── Traceback (most recent call last) ───╮\n│ /app/job.py:8 in main │\n╰─────╯\nKeyError: 'a'",
      "KeyError: 'a'",
      "ApplicationError",
    ],
    ["./shop/cart.py:3:1: F401 'os' imported but unused", "./shop/cart.py:3:1: F401", "BuildFailure"],
    [
      "____ test_tax ____\n\n>   assert 1 == 2\nE   assert 1 == 2\n\ntest_a.py:4: AssertionError\n=== 1 failed in 1s ===",
      "test_tax: assert 1 == 2",
      "TestFailure",
    ],
  ],
  "the JVM": [
    [
      "26/01/15 10:00:00 ERROR Executor: Exception in task 0.0\norg.apache.spark.SparkException: Job aborted due to stage failure: Task 0 in stage 1.0 failed 4 times, most recent failure: Lost task 0.3 in stage 1.0 (TID 4) (10.0.0.1 executor 1): java.io.IOException: No space left on device",
      "java.io.IOException: No space",
      "DiskFull",
    ],
    [
      "2026-01-15T10:00:00.000Z ERROR 1 --- [  main] o.s.boot.SpringApplication   : Application run failed\n\norg.a.BeanCreationException: bean\n\tat a.B.c(B.java:1)\nCaused by: java.net.UnknownHostException: db\n\t... 4 more",
      "java.net.UnknownHostException: db",
      "Network",
    ],
    [
      "APPLICATION FAILED TO START\n****\n\nDescription:\n\nPort 8080 was already in use.",
      "Port 8080",
      "BadConfiguration",
    ],
    [
      "FAILURE: Build failed with an exception.\n\n* What went wrong:\nExecution failed for task ':jar'.\n> Could not resolve all files.\n   > Could not find com.example:base:9.\n\n* Try:\nBUILD FAILED in 2s",
      "Could not find com.example:base:9",
      "MissingDependency",
    ],
    [
      "CartTest > addsTax() FAILED\n    java.lang.AssertionError at CartTest.java:9\n2 tests completed, 1 failed",
      "CartTest > addsTax() FAILED",
      "TestFailure",
    ],
    [
      "[ERROR] Failures: \n[ERROR]   CartTest.addsTax:9 expected 1\n[ERROR] Tests run: 2, Failures: 1, Errors: 0\n[ERROR] Failed to execute goal a:b (test) on project shop: There are test failures.",
      "CartTest.addsTax:9",
      "TestFailure",
    ],
    [
      "[ERROR] /src/Cart.java:[3,1] cannot find symbol\n[INFO] BUILD FAILURE\n[ERROR] -> [Help 1]",
      "/src/Cart.java:[3,1]",
      "BuildFailure",
    ],
    ["e: file:///src/Cart.kt:3:1 Unresolved reference: tax", "e: file:///src/Cart.kt", "BuildFailure"],
  ],
  ".NET": [
    [
      "Unhandled exception. System.AggregateException: One or more errors occurred.\n ---> System.Net.Sockets.SocketException (111): Connection refused\n   at A.B()",
      "System.Net.Sockets.SocketException",
      "Network",
    ],
    [
      "/src/Cart.cs(3,1): error CS0103: The name 'tax' does not exist\nBuild FAILED.\n    1 Error(s)",
      "/src/Cart.cs(3,1)",
      "BuildFailure",
    ],
    [
      "  Failed Shop.CartTest.AddsTax [3 ms]\nFailed!  - Failed: 1, Passed: 2",
      "Failed Shop.CartTest.AddsTax",
      "TestFailure",
    ],
    ["fail: Shop.Worker[0]\n      The ledger is closed", "The ledger is closed", "ApplicationError"],
  ],
  JavaScript: [
    [
      "FAIL src/cart.test.js\n  ● cart › adds tax\n\n    expect(received).toBe(expected)\nTests: 1 failed, 2 total",
      "● cart › adds tax",
      "TestFailure",
    ],
    [
      "  1 failing\n\n  1) cart\n       adds tax:\n     AssertionError: 1 == 2",
      "cart adds tax: AssertionError",
      "TestFailure",
    ],
    [
      "/src/cart.js\n  3:1  error  'tax' is not defined  no-undef\n\n✖ 1 problem (1 error, 0 warnings)",
      "/src/cart.js:3:1 error",
      "BuildFailure",
    ],
    [
      "npm ERR! code ERESOLVE\nnpm ERR! ERESOLVE unable to resolve dependency tree\nnpm ERR! ",
      "ERESOLVE unable",
      "MissingDependency",
    ],
    [
      "cart.md:3: lines should end in a period\nnpm ERR! Test failed.  See above for more details.",
      "cart.md:3",
      "ApplicationError",
    ],
  ],
  "Ruby, PHP and R": [
    [
      'rake aborted!\nPG::UndefinedTable: ERROR:  relation "orders" does not exist\n/app/a.rb:1:in `b\'',
      "PG::UndefinedTable",
      "ApplicationError",
    ],
    [
      "Failures:\n\n  1) Cart adds tax\n     Failure/Error: expect(1).to eq 2\n2 examples, 1 failure",
      "Cart adds tax",
      "TestFailure",
    ],
    [
      "PHP Fatal error:  Allowed memory size of 134217728 bytes exhausted in /a.php on line 3",
      "PHP Fatal error",
      "OutOfMemory",
    ],
    [
      "Error in library(dplyr) : there is no package called ‘dplyr’\nExecution halted",
      "Error in library",
      "MissingDependency",
    ],
  ],
  "Go and Rust": [
    [
      "F0115 10:00:00.000000       1 main.go:9] pods is forbidden: User cannot list\ngoroutine 1 [running]:",
      "pods is forbidden",
      "Permission",
    ],
    ['2026-01-15T10:00:00Z\tERROR\tsetup\tunable to start\t{"error": "dial tcp: i/o timeout"}', "", "Network"],
    ["fatal error: runtime: out of memory\n\ngoroutine 1 [running]:", "fatal error", "OutOfMemory"],
    [
      "Error: could not load\n\nCaused by:\n    0: reading rates\n    1: Permission denied (os error 13)",
      "Error: could not load: Permission denied",
      "Permission",
    ],
  ],
  databases: [
    ["ERROR 1045 (28000): Access denied for user 'etl'@'10.0.0.1'", "ERROR 1045", "Credentials"],
    ["ORA-00942: table or view does not exist", "ORA-00942", "ApplicationError"],
    [
      '10:00:01  1 of 2 ERROR creating sql table model a.orders [ERROR in 1s]\n10:00:02  Completed with 1 error and 0 warnings:\n10:00:02    Database Error in model orders (models/orders.sql)\n  column "tax" does not exist\n10:00:02  Done. PASS=1 WARN=0 ERROR=1',
      'Database Error in model orders (models/orders.sql): column "tax"',
      "ApplicationError",
    ],
    [
      "10:00:02  Failure in test unique_orders_id (models/a.yml)\n10:00:02    Got 3 results, configured to fail if != 0",
      "Failure in test unique_orders_id",
      "TestFailure",
    ],
  ],
  "clouds and packages": [
    [
      "upload failed: ./a to s3://b/a An error occurred (AccessDenied) when calling the PutObject operation: Access Denied",
      "upload failed",
      "Permission",
    ],
    ["╷\n│ Error: Error acquiring the state lock\n│ \n╵", "Error: Error acquiring", "ApplicationError"],
    [
      'fatal: [web]: FAILED! => {"changed": false, "msg": "No package matching \'ngnix\' is available"}\nweb : ok=1 failed=1',
      "No package matching",
      "MissingDependency",
    ],
    ["Error from server (Forbidden): pods is forbidden", "Error from server", "Permission"],
    [
      '#7 1.20 E: Unable to locate package ngnix\n#7 ERROR: process "/bin/sh -c apt-get install ngnix" did not complete successfully: exit code: 100\nERROR: failed to solve: process "/bin/sh -c apt-get install ngnix" did not complete successfully: exit code: 100',
      "E: Unable to locate",
      "MissingDependency",
    ],
    ["No match for argument: ngnix\nError: Unable to find a match", "No match for argument", "MissingDependency"],
    ["  0     0 --:--:--     0curl: (6) Could not resolve host: ledger", "curl: (6)", "Network"],
    ["exec /app/run: exec format error", "exec /app/run", "BadConfiguration"],
  ],
  PyTorch: [
    [
      prefixed("[rank1]: ", traceback("ValueError: loss is nan")) +
        prefixed("[rank0]: ", traceback("RuntimeError: [gloo/pair.cc:534] Connection closed by peer")),
      "ValueError: loss is nan",
      "ApplicationError",
    ],
    [
      "[rank0]:[E115 10:00:00.000 ProcessGroupNCCL.cpp:607] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL",
      "Watchdog caught",
      "Network",
    ],
  ],
  "linters and other checks": [
    ["  cart.py:9:3 - error: No attribute\n1 error, 0 warnings", "cart.py:9:3", "BuildFailure"],
    ["F401 `os` imported but unused\n --> shop/cart.py:1:8\nFound 1 error.", "F401 `os`", "BuildFailure"],
    ["cart.py:3:1: F821 undefined name 'ConnectionError'", "cart.py:3:1: F821", "BuildFailure"],
    ["  error • Undefined name 'tax' • lib/cart.dart:9:3 • undefined_identifier", "error • Undefined", "BuildFailure"],
    ["lib/cart.dart:9:3: Error: 'Tax' isn't a type.\nTarget kernel failed: Exception", "lib/cart.dart", "BuildFailure"],
    ["D:/a/cart.cpp:9:3: error: no member named 'tax'", "D:/a/cart.cpp", "BuildFailure"],
    ["[warn] cart.ts\n[warn] Code style issues found in the above file.", "Code style issues", "BuildFailure"],
    [`could not read a cache\nblack.......Failed\n${STEP_FAILED}`, "black", "BuildFailure"],
    ["check yaml.......Passed\nfix line ends.......Failed\n- exit code: 1", "fix line ends", "BuildFailure"],
    [`diff --git a/go.mod b/go.mod\nindex 1a..2b\n${"+a\n".repeat(50)}${STEP_FAILED}`, "diff --git", "BuildFailure"],
    [
      `4 high severity vulnerabilities\nTo fix them, please run npm audit fix\n${STEP_FAILED}`,
      "4 high",
      "ApplicationError",
    ],
    [
      'Error: expected\n    at f (a.js:1:1)\nJest: "global" coverage threshold for lines (80%) not met: 7%\nTests: 3 passed',
      'Jest: "global" coverage',
      "TestFailure",
    ],
  ],
  "other tests": [
    [
      "❌ test/cart_test.dart: adds tax (failed)\n##[error]4 tests passed, 1 failed.",
      "❌ test/cart_test",
      "TestFailure",
    ],
    ["FAIL Required test coverage of 80% not reached.\n4 passed in 1s", "FAIL Required", "TestFailure"],
    ["cart/adds-tax ... FAIL\nTEST FAILURE", "cart/adds-tax", "TestFailure"],
    [
      "cart_SUITE:adds_tax failed on line 9\nReason: badmatch",
      "cart_SUITE:adds_tax failed on line 9: Reason",
      "TestFailure",
    ],
    ["__ ERROR at setup of test_tax __\nE   fixture 'db' not found", "test_tax: fixture 'db'", "TestFailure"],
    ["FAILED docs/cart.rst::cart.rst\n1 failed in 2s", "FAILED docs/cart.rst", "TestFailure"],
    [
      "--- FAIL: TestCart (0s)\n    --- PASS: TestCart/a (0s)\n    --- FAIL: TestCart/b (0s)\n        cart_test.go:9: no tax",
      "--- FAIL: TestCart/b: no tax",
      "TestFailure",
    ],
    ["test_cart.py ....Fatal Python error: Segmentation fault", "Fatal Python error", "Crash"],
    ["node0 ==7==ERROR: AddressSanitizer: heap-use-after-free\nERROR: a node died", "node0 ==7==ERROR", "Crash"],
  ],
  "a heading": [
    ["CMake Error at CMakeLists.txt:9 (message):\n\n\n  The tray needs GTK.", "The tray needs", "BuildFailure"],
    ["Completed with 2 errors:\n\n  no model", "Completed with 2 errors: no model", "ApplicationError"],
    ["Export failed\nReason: no rows today", "Export failed: Reason: no rows", "ApplicationError"],
    [
      "Error in `mutate()`:\nIn argument 1.\nCaused by error:\n! object 'tax' is absent",
      "! object 'tax'",
      "ApplicationError",
    ],
    ["Error: P3005\n\nThe schema is not empty.", "Error: P3005: The schema is not", "ApplicationError"],
    [
      "CheckError: There are some issues:\n\nERRORS:\nshop.Cart: no key",
      "CheckError: There are some issues: shop.Cart",
      "ApplicationError",
    ],
    [
      "ERROR: [1] startup checks failed\n[1]: the limit is 5",
      "ERROR: [1] startup checks failed: the limit",
      "ApplicationError",
    ],
  ],
  "the kind": [
    ['error during build:\nRollup failed to resolve import "cart"', "error during build: Rollup", "MissingDependency"],
    ["RollupError: Could not find module 'tslib'", "RollupError", "MissingDependency"],
    ["FAIL: pandoc was not found in PATH", "FAIL: pandoc", "MissingDependency"],
    ["[ERROR] run failed: unknown flag --day", "run failed", "BadConfiguration"],
    ["[ERROR] Report has no rows", "Report has", "ApplicationError"],
    [
      "Unrecognized VM option 'Fast'\nError: Could not create the Java Virtual Machine.",
      "Unrecognized VM",
      "BadConfiguration",
    ],
    ["An error occurred (404) when calling the HeadObject operation: Not Found", "An error", "FileNotFound"],
    ["Please set LEDGER_URL first.", "Please set", "BadConfiguration"],
    ["launch: Executable doesn't exist at /opt/chrome", "launch: Executable", "MissingDependency"],
    ["Error: the page has no title\n> Build failed because of webpack errors", "Error: the page", "BuildFailure"],
    ["AssertionError: 1 is not 2\nTests: 1 failed", "AssertionError", "TestFailure"],
    ["ERROR: the ledger is closed\nmake: *** [migrate] Error 1", "ERROR: the ledger", "ApplicationError"],
    ["error | the ledger is closed", "error | the ledger", "ApplicationError"],
    ["error 10:00:00 the ledger is closed", "error 10:00:00", "ApplicationError"],
    ["FATAL ERROR: the ledger is closed", "FATAL ERROR", "ApplicationError"],
    ["FAILED: Target database is not up to date.", "FAILED: Target", "ApplicationError"],
    [
      "ERROR: Can't locate revision identified by 'ab12'",
      "ERROR: Can't locate revision identified by 'ab12'",
      "ApplicationError",
    ],
    ["Usage: export <day>", "Usage: export", "BadConfiguration"],
    ["Error: Missing option '--day'.", "Error: Missing", "BadConfiguration"],
    ["wait: timeout occurred after waiting 9 seconds for db:5432", "wait: timeout", "Network"],
    ['nginx: [emerg] host not found in upstream "api"', "nginx", "Network"],
    ["HttpError: Resource not accessible by integration", "HttpError", "Permission"],
    ["psql: error: fe_sendauth: no password supplied", "psql", "Credentials"],
    ['ERROR: failed to solve: "/app.jar": not found', "ERROR: failed to solve", "FileNotFound"],
    ["\u2009ERR_PNPM_FETCH_404\u2009 GET /left-pad", "ERR_PNPM", "MissingDependency"],
  ],
  "what became of an error": [
    [
      `${traceback("OSError: Connection reset", "put")}Retrying in 5 s\nsent\nERROR: totals differ`,
      "ERROR: totals",
      "ApplicationError",
    ],
    ["upload failed with status: 403\nretrying (0 left)\n##[error]Too many retries.", "upload failed", "Permission"],
    ["ERROR: Connection refused\nRetrying in 5 s\n".repeat(9), "ERROR: Connection refused", "Network"],
    ["ERROR: totals differ\nShutting down\nERROR: metrics: connection refused", "ERROR: totals", "ApplicationError"],
    [`ERROR: cannot load\nClosing the file\n${traceback("KeyError: 'a'", "load")}`, "KeyError", "ApplicationError"],
    ["ERROR: no cache\nShutting down\nFATAL: totals differ", "FATAL: totals", "ApplicationError"],
    [`ERROR: no cache\nClosing a page\n${progress(20)}ERROR: totals differ`, "ERROR: totals", "ApplicationError"],
    [
      `${traceback("KeyError: 'a'", "load")}10:00:00 INFO - Marking task as FAILED.\n${traceback("OSError: Connection refused", "mail")}`,
      "KeyError",
      "ApplicationError",
    ],
    [
      'ERROR: totals differ\nlevel=error msg="cannot save artifact /out" error="stat /out: no such file or directory"',
      "ERROR: totals",
      "ApplicationError",
    ],
    ["ERROR: totals differ\ncurl: (7) Failed to connect to localhost port 15020", "ERROR: totals", "ApplicationError"],
  ],
  "a complaint with no word for an error": [
    ["I0115 10:00:00.000000 1 main.go:9] Failed to start: no pool", "Failed to start", "ApplicationError"],
    ["the ledger has no key\n10-setup.sh: exited 1.", "the ledger", "ApplicationError"],
    ["go: -race requires cgo\nError: exit status 2", "go: -race", "ApplicationError"],
    ["/usr/bin/python: No module named shop", "/usr/bin/python", "MissingDependency"],
    ["You need to set the BUCKET environment variable.", "You need to set", "BadConfiguration"],
    ["10:00:00 WARN only 12 rows came, aborting", "only 12 rows", "ApplicationError"],
    ['Get "https://ledger": x509: certificate signed by unknown authority', "Get", "Network"],
  ],
  "what hides the cause": [
    ["ERROR: no cache\nfatal error: fault", "fatal error: fault", "Crash"],
    ["PANI[0000] the ledger is closed\npanic: (*logrus.Entry) 0xc0014ce380", "the ledger", "ApplicationError"],
    ["[ERROR] the ledger has no key\n[FATAL] Cannot start without a ledger", "the ledger has", "ApplicationError"],
    ["the page has no title\nERROR: Site checks have failed. See the log for details.", "the page", "ApplicationError"],
    [
      `##[group]Run a\ntest -f a || die "a: No such file or directory"\n##[endgroup]\nthe page has no title\n${STEP_FAILED}`,
      "the page",
      "ApplicationError",
    ],
    [
      JSON.stringify({ level: "error", msg: "git fetch: exit status 128\nfatal: could not read Username\n" }),
      "git fetch: exit status 128: fatal",
      "Credentials",
    ],
    ["ERROR : a.csv: Access Denied\nErrors:      1 (a new run may help)", "ERROR : a.csv", "Permission"],
    ["upload failed with status: 403\n##[error]Too many retries.", "upload failed", "Permission"],
    ["ERROR: the page has no title\nFATAL: The site failed due to errors", "ERROR: the page", "ApplicationError"],
    ["add_tax ...... FAIL\n\n  SQLSTATE[42S21]: Duplicate column", "SQLSTATE", "ApplicationError"],
    [
      `toomanyrequests: slow down\n${prefixed("[Container] 2026/01/15 10:00:00 ", "Command did not exit successfully docker build\nError: no artifacts")}`,
      "toomanyrequests",
      "Network",
    ],
    [
      ["the data file has another size", "no plugin", "no engine", "no tables", "no server"]
        .map((text) => `[ERROR] ${text}\n`)
        .join(""),
      "the data file",
      "ApplicationError",
    ],
    ["10:00:00 WARN upstream answered 401 Unauthorized\n10:00:00 ERROR Sync failed", "upstream", "Credentials"],
    ["10:00:00 WARN dial: connection refused\n10:00:00 ERROR giving up after 5 attempts", "dial", "Network"],
    ["the ledger has no rows\nexit status 1", "the ledger", "ApplicationError"],
    [
      "ERROR: totals differ\nERROR: For more about this error, see the manual\nFATAL: see the root cause above",
      "ERROR: totals",
      "ApplicationError",
    ],
    ["sh: 1: setup: not found\n+ run\nrun: cannot open 'a': No such file or directory", "run: cannot", "FileNotFound"],
    [
      `[2026-01-15 10:00:00] {pod_manager.py:9} INFO - Can't use that at /app/job.pl line 8.\n${traceback("AirflowException: Cannot execute: job. Error code is: 1.", "execute")}`,
      "Can't use that",
      "ApplicationError",
    ],
    [
      "ERROR: totals differ\nUploading artifacts for failed job\nERROR: No files to upload\nERROR: Job failed: exit code 1",
      "ERROR: totals differ",
      "ApplicationError",
    ],
    [
      "error: no cache\nERROR: Job failed: execution took longer than 1h",
      "ERROR: Job failed: execution",
      "ApplicationError",
    ],
    [
      "ERROR: failed to solve: Canceled: context canceled\n##[error]Timeout of 60000ms hit",
      "Timeout",
      "ApplicationError",
    ],
    [
      `${traceback("KeyError: 'a'")}${progress(300)}2026-01-15 10:00:00 ERROR exporter gave up`,
      "KeyError",
      "ApplicationError",
    ],
    [`ERROR: the ledger is closed\n${progress(30_000)}`, "ERROR: the ledger", "ApplicationError"],
    [`${"ERROR upstream returned 503\n".repeat(500)}ERROR write failed: disk full`, "ERROR write failed", "DiskFull"],
    [
      `2026-01-15 10:00:00 ERROR no cache\n${traceback("OSError: Connection refused", "get")}${progress(40)}2026-01-15 10:00:00 ERROR totals differ`,
      "totals differ",
      "ApplicationError",
    ],
    ["10%|█  |\r20%|██ |\rRuntimeError: CUDA out of memory", "RuntimeError", "GpuOutOfMemory"],
    [
      "--- FAIL: TestTax (0.00s)\n##[error]Process completed with exit code 1.\nPost job cleanup.\nfatal: not a git repository",
      "--- FAIL: TestTax",
      "TestFailure",
    ],
    [
      "##[group]Run a\nerror: no cache\n##[group]Run b\n##[error]Input required: token\n##[group]Run c\nPost job cleanup.",
      "Input required",
      "ApplicationError",
    ],
    [
      "ERROR: totals differ\nRunning after_script\nrm: cannot remove 'a': No such file or directory\nERROR: Job failed: exit code 1",
      "ERROR: totals differ",
      "ApplicationError",
    ],
    ["ERROR: totals differ\nCleanup completed successfully", "ERROR: totals differ", "ApplicationError"],
    [
      "10:00:00 INFO - cp: cannot stat 'a': No such file or directory\n10:00:00 INFO - Command exited with return code 1\n10:00:00 ERROR - Bash command failed. The command returned a non-zero exit code 1.",
      "cp: cannot stat",
      "FileNotFound",
    ],
    ["stat /data: no such file or directory\n\nError: 1 errors were found", "stat /data", "FileNotFound"],
    ["10:00:00 ERROR attempt 3/3 got status 503\n10:00:00 INFO bye", "attempt 3/3", "Network"],
    [`could not read the ledger\n${"closing a connection\n".repeat(50)}`, "could not read", "ApplicationError"],
    [
      "10:00:00 WARN no cache\njava.net.ConnectException: refused\n10:00:01 ERROR totals differ",
      "totals differ",
      "ApplicationError",
    ],
    [
      '{"level":"error","event":"Task failed","error_detail":[{"exc_type":"ValueError","exc_value":"bad"}]}',
      "Task failed: ValueError: bad",
      "ApplicationError",
    ],
    ["  File \"<frozen os>\", line 714, in __getitem__\nKeyError: 'BUCKET'", "KeyError: 'BUCKET'", "BadConfiguration"],
    ["ERROR: totals differ\nConnected to the mail server", "ERROR: totals differ", "ApplicationError"],
    [
      JSON.stringify({
        level: "ERROR",
        message: "Job died",
        stack_trace: `a.BadException: b${"\n\tat a.B".repeat(3000)}`,
      }),
      "Job died: a.BadException: b",
      "ApplicationError",
    ],
    ["make: *** [Makefile:3: all] Error 1", "make: ***", "BuildFailure"],
    ['{"errorMessage": "the ledger is closed", "errorType": "Closed"}', "the ledger is closed", "ApplicationError"],
  ],
};

describe.each(Object.entries(TOOLS))("%s", (_, cases) => {
  it.each(cases.map(([log, start, kind]) => ({ log, start, kind })))(
    "names $start as $kind",
    ({ log, start, kind }) => {
      const error = findError(log);
      expect([error?.text.slice(0, start.length), error?.kind]).toEqual([start, kind]);
    },
  );
});

describe("a prefix", () => {
  it.each([
    "2026-01-15T10:00:00.123456789Z ",
    "2026-01-15T10:00:00.123456789Z stderr F ",
    "[2026-01-15, 10:00:00 UTC] {pod_manager.py:472} INFO - [base] ",
    "[2026-01-15T10:00:00.000+0000] {subprocess.py:93} INFO - ",
    "[pod/export-1/main] ",
    "[rank3]: ",
    "[build : unit-tests] ",
    "Thu Jan 15 10:00:00 UTC 2026 ",
    "(train pid=71) ",
    "worker-1  | ",
    "export-x7k2p-1234567890: ",
    "     [exec] ",
    "#9 12.30 ",
    "2026-01-15T10:00:00.1234567Z #9 12.30 ",
    "shop-db     | ",
    "web:build: ",
    "packages/cart test: ",
    "npm ERR! gyp ERR! stack ",
    "1:M 15 Jan 2026 10:00:00.000 ",
    "(Engine pid=71) ERROR 01-15 10:00:00 [core.py:7] ",
    "^[[31m",
    "build\tRun tests\t2026-01-15T10:00:00.1234567Z ",
    "\x1b[31m",
  ])("%j does not hide a traceback", (prefix) => {
    expect(findError(prefixed(prefix, traceback("shop.Sold: no stock")))).toMatchObject({
      text: "shop.Sold: no stock",
      line: 4,
      where: "job.py:8",
    });
  });

  it.each([
    "2026-01-15 10:00:00,123 - shop.sync - ERROR - §",
    "2026-01-15 10:00:00,123 ERROR shop.sync: §",
    "2026-01-15 10:00:00.123 | ERROR    | shop:run:8 - §",
    "2026-01-15 10:00:00 [main] ERROR com.example.Sync - §",
    "2026-01-15 10:00:00 [error] §",
    "2026-01-15 10:00:00 [error    ] §",
    "2026/01/15 10:00:00 [emerg] 1#1: §",
    "26/01/15 10:00:00 ERROR TaskSetManager: §",
    "Jan 15 10:00:00 ERROR §",
    "[10:00:00 ERR] §",
    "[2026-01-15 10:00:00,123: ERROR/MainProcess] §",
    "[2026-01-15T10:00:00Z ERROR shop::sync] §",
    "[2026-01-15 10:00:00] production.ERROR: §",
    "ERROR [2026-01-15 10:00:00] §",
    "ERROR 2026-01-15 10:00:00,123 §",
    "ERROR:root:§",
    "15-Jan-2026 10h00 sync#4 <ERROR> §",
    'ts=2026-01-15T10:00:00Z err="§"',
    "FATA[0003] §",
    "[ALERT] §",
    'export-x7k2p main {"level":"error","msg":"§"}',
    "2026-01-15T10:00:00Z E! §",
    "2026-01-15 10:00:00.000000: F shop/sync.cc:8] §",
    "2026-01-15 10:00:00.000 ERROR 1 --- [main] c.example.Sync    : §",
    "postgresql 10:00:00.12 ERROR ==> §",
    "[Nest] 7  - 01/15/2026, 10:00:00 AM   ERROR [Sync] §",
    "260115 10:00:00 7 [ERROR] §",
    "2026-01-15 10:00:00.000000 C | §",
    "2026-01-15 10:00:00.000+00:00 [error] <0.130.0> §",
    '{"s":"E","ctx":"main","attr":{"error":"§"}}',
    "E0115 10:00:00.000000       1 sync.go:8] §",
    "E, [2026-01-15T10:00:00.000 #1] ERROR -- : §",
    'time="2026-01-15T10:00:00Z" level=fatal msg="§"',
    '{"log":{"level":"error"},"message":"§"}',
    '{"level":50,"msg":"§"}',
    '{ "severity": "ERROR", "message": "§" }',
    '{"log":"ERROR:root:§\\n","stream":"stderr"}',
  ])("%j is taken off, and its level is read", (form) => {
    expect(findError(form.replace("§", "the ledger is closed"))?.text).toBe("the ledger is closed");
  });
});

it.each([
  "",
  "Tests run: 9, Failures: 0, Errors: 0, Skipped: 0",
  "processed 120 rows, 0 errors, no failures",
  "errors=0 failed=0",
  "Errors: 0",
  "Compiling thiserror v1.0.0\nCompiling quick-error v2.0.1",
  "Downloading error-ex-1.3.2.tgz",
  "gcc -Werror -c error.c",
  "  ✓ throws an error when the file is not found",
  "test_connection_refused (t.T) ... ok",
  "+ echo 'ERROR: no input'",
  "make: [Makefile:3: clean] Error 1 (ignored)",
  "WARNING: could not read the cache: Permission denied",
  "2026-01-15 10:00:00 WARN Connection refused",
  "2026-01-15 10:00:00 INFO retry policy: fail after 3 errors",
  '{"level":"info","msg":"done","error":null}',
  '{"level":"info","msg":"checked","failed":0}',
  "ERROR: Connection refused, retrying in 2s\nwrote 5 rows",
  "ERROR: Connection refused\nConnected to db\nwrote 5 rows",
  "ERROR: row 7 has no price\nExport finished successfully in 3s",
  "Error rate: 0.0%",
  "on_error: fail",
  "Failed requests:        0",
  "Generating an x509 certificate",
  "No new files found, exiting.",
  "10:00:00 WARN Received signal 15, exiting",
  "# pass 9\n# fail 0",
  "# XFAIL: 0\n# FAIL:  0\n# ERROR: 0",
  "Tests failed    :    0 (  0.0%)",
  `aborted: false,\n${progress(20)}`,
  "  a quote cannot end a title:   OK (0.01s)",
  "Missing values filled: 12",
  'SLF4J: Failed to load class "org.slf4j.impl.StaticLoggerBinder".',
  "psql: error: Connection refused\nPostgres is up",
  `ERROR: status 503\nRetrying in 5 s\n${progress(5)}`,
  "[ERROR] https://example.com/MojoFailureException",
  '{"s":"France","failed":0}',
  "Deprecated features were used, which makes the build incompatible with version 10.",
  "env.sh: line 68: ps: command not found\n10:00:00 INFO - Marking task as SUCCESS.",
  "FATAL:  the database system is starting up\nready",
  `WARNING: fetch failed, retrying\n${traceback("TimeoutError: timed out", "fetch")}${progress(2)}`,
  "INFO[0001] Error while reading the cache: no such file or directory",
  "epoch 3 validation error 0.031",
  `could not find a cache\n${progress(20)}`,
])("invents nothing for %j", (log) => expect(findError(log)).toBeUndefined());

it("does not blame an error that a killed program had outlived", () => {
  const log = `ERROR: row 7 has no price\n${progress(20)}`;
  expect(findError(log, { exitCode: 137 })).toBeUndefined();
  expect(findError(log, { exitCode: 1 })?.line).toBe(1);
});

it("takes a program's last words for its error only if it is known to have failed", () => {
  const log = "listing the bucket\nthere are no backups";
  expect(findError(log, { exitCode: 1 })).toMatchObject({ text: "there are no backups", line: 2 });
  for (const exitCode of [undefined, 0, 137]) expect(findError(log, { exitCode })).toBeUndefined();
  expect(findError("checked 9 rows, with no errors", { exitCode: 1 })).toBeUndefined();
  expect(findError(`${log}\n${progress(2)}`, { exitCode: 1 })).toBeUndefined();
});
