# Each is NAME_test.c, a GLib test program.
unit_tests = [
]

foreach name : unit_tests
  test(name, executable(name + '_test', name + '_test.c', dependencies: profile), timeout: 120)
endforeach
