cmocka = dependency('cmocka')

foreach name, subject : units
  test(name, executable('test_' + name, 'unit/test_@0@.c'.format(name),
                        dependencies: [sdk, cmocka, subject]), timeout: 120)
endforeach

# Without libFuzzer, each target replays its corpus as a test.
foreach name, subject : fuzzers
  source = 'fuzz/fuzz_@0@.c'.format(name)
  if get_option('fuzzers')
    executable('fuzz_' + name, source, dependencies: [sdk, subject], link_args: '-fsanitize=fuzzer')
  else
    test('corpus_' + name,
         executable('fuzz_' + name, source, 'fuzz/replay.c', dependencies: [sdk, subject]),
         args: meson.current_source_dir() / 'fuzz' / 'corpus' / name)
  endif
endforeach
