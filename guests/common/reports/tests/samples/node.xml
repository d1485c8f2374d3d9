<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testcase name="/workspace/broken.node.js" time="2.360120" classname="test" failure="test failed">
		<failure type="testCodeFailure" message="test failed">
[Error: test failed] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'test failed', exitCode: 1, signal: null }
		</failure>
	</testcase>
	<testcase name="/workspace/empty.node.js" time="2.114829" classname="test"/>
	<testsuite name="shelf" time="0.040760" disabled="0" errors="0" tests="3" failures="2" skipped="1" hostname="runner">
		<testcase name="counts" time="0.001753" classname="test"/>
		<testcase name="counts" time="0.000522" classname="test" failure="off by one">
			<failure type="testCodeFailure" message="off by one">
Error [ERR_TEST_FAILURE]: off by one
    at async Promise.all (index 0) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: off by one
      at TestContext.&lt;anonymous> (/workspace/shelf.node.js:4:30)
      at Test.runInAsyncScope (node:async_hooks:206:9)
      at Test.run (node:internal/test_runner/test:796:25)
      at Suite.processPendingSubtests (node:internal/test_runner/test:526:18)
      at Test.postRun (node:internal/test_runner/test:889:19)
      at Test.run (node:internal/test_runner/test:835:12)
      at async Promise.all (index 0)
      at async Suite.run (node:internal/test_runner/test:1135:7)
      at async Test.processPendingSubtests (node:internal/test_runner/test:526:7)
}
			</failure>
		</testcase>
		<testcase name="sorts" time="0.000278" classname="test" failure="not yet">
			<skipped type="todo" message="true"/>
			<failure type="testCodeFailure" message="not yet">
[Error [ERR_TEST_FAILURE]: not yet] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: not yet
      at TestContext.&lt;anonymous> (/workspace/shelf.node.js:5:45)
      at Test.runInAsyncScope (node:async_hooks:206:9)
      at Test.run (node:internal/test_runner/test:796:25)
      at Suite.processPendingSubtests (node:internal/test_runner/test:526:18)
      at Test.postRun (node:internal/test_runner/test:889:19)
      at Test.run (node:internal/test_runner/test:835:12)
      at async Suite.processPendingSubtests (node:internal/test_runner/test:526:7)
}
			</failure>
		</testcase>
	</testsuite>
	<testsuite name="crate" time="0.065342" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="runner">
		<testcase name="holds #1" time="0.000386" classname="test"/>
	</testsuite>
	<!-- tests 7 -->
	<!-- suites 1 -->
	<!-- pass 4 -->
	<!-- fail 2 -->
	<!-- cancelled 0 -->
	<!-- skipped 0 -->
	<!-- todo 1 -->
	<!-- duration_ms 7430.464305 -->
</testsuites>
