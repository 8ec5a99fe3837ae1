# The benchmarks compile their other programs themselves.
executable('long_run', 'loads/long_run.c', dependencies: profile)
