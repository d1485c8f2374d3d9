<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite name="pytest" errors="3" failures="2" skipped="3" tests="10" time="4.257" timestamp="2026-12-25T07:26:59.429952" hostname="runner"><testcase classname="" name="test_broken" time="0.000"><error message="collection failure">ImportError while importing test module '/workspace/test_broken.py'.
Hint: make sure your test modules/packages have valid Python names.
Traceback:
/usr/lib/python3.11/importlib/__init__.py:126: in import_module
    return _bootstrap._gcd_import(name[level:], package, level)
test_broken.py:1: in &lt;module&gt;
    import absent
E   ModuleNotFoundError: No module named 'absent'</error></testcase><testcase classname="" name="test_optional" time="0.000"><skipped message="collection skipped">('/workspace/test_optional.py', 3, "Skipped: could not import 'absent': No module named 'absent'")</skipped></testcase><testcase classname="test_stock.TestLevel" name="test_labels[x] - y]" time="0.080" /><testcase classname="test_stock.TestLevel" name="test_labels[p::q PASSED]" time="0.005" /><testcase classname="test_stock" name="test_boasts" time="0.020"><failure message="AssertionError: assert 'stocked' == 'empty'&#10;  - empty&#10;  + stocked">test_stock.py:20: in test_boasts
    assert stock.level(1) == "empty"
E   AssertionError: assert 'stocked' == 'empty'
E     - empty
E     + stocked</failure></testcase><testcase classname="test_stock" name="test_leaks" time="0.142"><error message="failed on teardown with &quot;OSError: still open&quot;">test_stock.py:9: in leaky
    raise OSError("still open")
E   OSError: still open</error></testcase><testcase classname="test_stock" name="test_fails_and_leaks" time="0.092"><failure message="AssertionError: assert not 'stocked'&#10; +  where 'stocked' = &lt;function level at 0x7f7f390e4e00&gt;(1)&#10; +    where &lt;function level at 0x7f7f390e4e00&gt; = stock.level">test_stock.py:28: in test_fails_and_leaks
    assert not stock.level(1)
E   AssertionError: assert not 'stocked'
E    +  where 'stocked' = &lt;function level at 0x7f7f390e4e00&gt;(1)
E    +    where &lt;function level at 0x7f7f390e4e00&gt; = stock.level</failure></testcase><testcase classname="test_stock" name="test_fails_and_leaks" time="0.095"><error message="failed on teardown with &quot;OSError: still open&quot;">test_stock.py:9: in leaky
    raise OSError("still open")
E   OSError: still open</error></testcase><testcase classname="test_stock" name="test_later" time="0.088"><skipped type="pytest.skip" message="later">/workspace/test_stock.py:31: later</skipped></testcase><testcase classname="test_stock" name="test_known" time="0.136"><skipped type="pytest.xfail" message="" /></testcase></testsuite></testsuites>