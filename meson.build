project('hutch', 'c',
        version: '1.0.0',
        license: 'MIT',
        meson_version: '>=1.0.0',
        default_options: ['c_std=c17', 'cpp_std=c++17', 'warning_level=2', 'optimization=2',
                          'debug=false', 'b_pie=true', 'libdir=lib',
                          'pkgconfig.relocatable=true'])

fs = import('fs')
cc = meson.get_compiler('c')

flags = ['-D_GNU_SOURCE', '-fstack-protector-strong', '-fstack-clash-protection',
         '-ffunction-sections', '-fdata-sections', '-Wformat=2', '-Wno-format-nonliteral',
         '-Wshadow', '-Wvla', '-Wno-missing-field-initializers']
# A plain build takes its level from the packager's flags, which may ask for more.
if get_option('optimization') not in ['0', 'plain'] and get_option('b_sanitize') == 'none'
  flags += ['-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=2']
endif
link_flags = ['-Wl,-z,relro', '-Wl,-z,now', '-Wl,-z,noexecstack', '-Wl,--gc-sections']
add_project_arguments(cc.get_supported_arguments(flags), language: ['c', 'cpp'])
add_project_arguments('-Wmissing-prototypes', '-Wstrict-prototypes', language: 'c')
add_project_link_arguments(link_flags, language: ['c', 'cpp'])
if get_option('fuzzers')
  add_project_arguments('-fsanitize=fuzzer-no-link', '-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION',
                        language: ['c', 'cpp'])
endif

plugin_dir = get_option('libdir') / 'hutch' / 'plugins'

read_manifests = find_program('contrib/read-manifests.py')

# Each maps NAME to the dependency that tests/unit/test_NAME.c or tests/fuzz/fuzz_NAME.c exercises.
units = {}
fuzzers = {}

subdir('sdk')
subdir('core')
subdir('plugins')
subdir('docs')
subdir('contrib')
if get_option('tests')
  subdir('tests')
endif
