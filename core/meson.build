# libseccomp runs at build time only, which saves a millisecond at each launch.
seccomp_compile = executable(
  'seccomp-compile', 'jail/seccomp_compile.c',
  c_args: '-D_GNU_SOURCE',
  dependencies: dependency('libseccomp', version: '>=2.5.2', native: true),
  override_options: ['b_sanitize=none'],
  native: true)
seccomp_filters = custom_target('seccomp_filters.h',
                                output: 'seccomp_filters.h',
                                command: [seccomp_compile, host_machine.cpu_family()],
                                capture: true)

# Plugins are found relative to the binary, so an installed tree can move.
plugins_from_binary = plugin_dir
foreach part : get_option('bindir').split('/')
  plugins_from_binary = '..' / plugins_from_binary
endforeach

# What the core knows of the bundled plugins, whichever of them are installed.
bundled_header = custom_target(
  output: 'bundled.h', depfile: 'bundled.d', capture: true,
  command: [read_manifests, 'header', meson.project_source_root() / 'plugins', '@OUTDIR@',
            get_option('prefix') / get_option('sysconfdir') / 'hutch'])

core_libraries = [sdk, dependency('libnl-3.0'), dependency('threads'),
                  cc.find_library('dl', required: false)]
core_library = static_library(
  'core', seccomp_filters, bundled_header,
  files(
    'base/document.c',
    'base/loop.c',
    'base/outlet.c',
    'base/places.c',
    'base/process.c',
    'base/report.c',
    'base/table.c',
    'base/work.c',
    'calls/asking.c',
    'calls/planning.c',
    'calls/running.c',
    'calls/working.c',
    'commands/authoring.c',
    'commands/doctor.c',
    'commands/help.c',
    'commands/init.c',
    'commands/output.c',
    'commands/plugins.c',
    'commands/run.c',
    'commands/runs.c',
    'commands/schema.c',
    'commands/status.c',
    'commands/trust.c',
    'jail/advice.c',
    'jail/cover.c',
    'jail/draft.c',
    'jail/early.c',
    'jail/exec.c',
    'jail/init.c',
    'jail/jail.c',
    'jail/landlock.c',
    'jail/live.c',
    'jail/orders.c',
    'jail/parents.c',
    'jail/root.c',
    'jail/seccomp.c',
    'jail/tree.c',
    'jail/watch.c',
    'launch.c',
    'loader/catalog.c',
    'loader/grants.c',
    'loader/manifest.c',
    'loader/object.c',
    'loader/plugins.c',
    'loader/program.c',
    'loader/service.c',
    'net/address.c',
    'net/aliases.c',
    'net/connection.c',
    'net/dial.c',
    'net/dns.c',
    'net/gateway.c',
    'net/hello.c',
    'net/loopback.c',
    'net/nameserver.c',
    'net/proxy.c',
    'net/relay.c',
    'net/resolver.c',
    'net/rules.c',
    'plan/command.c',
    'plan/covers.c',
    'plan/environment.c',
    'plan/judge.c',
    'plan/limits.c',
    'plan/mounts.c',
    'plan/names.c',
    'plan/network.c',
    'plan/own.c',
    'plan/print.c',
    'plan/sockets.c',
    'plan/sources.c',
    'plan/surroundings.c',
    'plan/system.c',
    'plan/view.c',
    'plan/walk.c',
    'policy/arguments.c',
    'policy/ceiling.c',
    'policy/dotenv.c',
    'policy/edit.c',
    'policy/layer.c',
    'policy/settings.c',
    'policy/trust.c',
    'supervisor/cgroup.c',
    'supervisor/control.c',
    'supervisor/events.c',
    'supervisor/grants.c',
    'supervisor/job.c',
    'supervisor/keeper.c',
    'supervisor/messages.c',
    'supervisor/network.c',
    'supervisor/refusals.c',
    'supervisor/summary.c',
    'supervisor/supervisor.c',
    'tty/filter.c',
    'tty/pump.c',
    'tty/streams.c',
    'tty/terminal.c',
  ),
  c_args: ['-DPLUGINS_FROM_BINARY="@0@"'.format(plugins_from_binary),
           '-DVERSION="@0@"'.format(meson.project_version())],
  dependencies: core_libraries)
core = declare_dependency(include_directories: '.', link_with: core_library,
                          dependencies: core_libraries)

hutch = executable('hutch', 'main.c', dependencies: core, install: true)

foreach name : ['address', 'dns', 'dotenv', 'filter', 'hello', 'rules']
  units += {name: core}
  fuzzers += {name: core}
endforeach
