wire = files('frame.c', 'wire.c', 'doors.c')
links_statically = cc.links('int main(void) { return 0; }', args: '-static', name: 'static libc')

plugin = {
  'sources': files('vm.c', 'kernel.c', 'image.c'),
  'dependencies': [dependency('libarchive', required: false),
                   links_statically ? declare_dependency() : dependency('', required: false)],
  'units': {'vm_wire': wire},
  'fuzzers': {'vm_wire': wire},
}

# Both programs are static, which rules out sanitizers, so they get helpers of their own.
if links_statically and plugin['dependencies'][0].found() and not get_option('fuzzers')
  plain = {'include_directories': sdk_includes, 'override_options': ['b_sanitize=none']}
  shared = static_library('vm-shared', wire, helper_sources, kwargs: plain)
  programs = {
    'runner': files('runner.c', 'caller.c', 'qemu.c', 'survey.c'),
    'init': files('guest.c', 'guest_boot.c', 'guest_command.c', 'guest_root.c'),
  }
  foreach program, sources : programs
    executable(program, sources, link_with: shared, link_args: '-static', pie: false,
               install: true, install_dir: plugin_dir / 'vm', kwargs: plain)
  endforeach
endif
