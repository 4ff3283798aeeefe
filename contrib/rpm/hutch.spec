# Untested on Fedora and its kin. With the archive that contrib/release makes:
#   rpmbuild -tb hutch-VERSION.tar.gz

# With link-time optimisation, the static helper library would suit one compiler only.
%global _lto_cflags %{nil}
%global plugindir %{_libdir}/hutch/plugins

Name:           hutch
Version:        1.0.0
Release:        1%{?dist}
Summary:        Sandbox for AI coding agents, with its usual plugins
License:        MIT
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc gcc-c++ meson python3 scdoc
BuildRequires:  jsmn-devel libnl3-devel libseccomp-devel
BuildRequires:  libsodium-devel libyaml-devel llhttp-devel openssl-devel sqlite-devel
BuildRequires:  expat-devel glibc-static libarchive-devel libnghttp2-devel tomlplusplus-devel
Requires:       hutch-core hutch-plugins
Recommends:     hutch-plugin-ai-jail hutch-plugin-audit hutch-plugin-gcloud hutch-plugin-github
Recommends:     hutch-plugin-kube hutch-plugin-seal hutch-plugin-secret

%description
hutch runs a coding agent, and all that it starts, where it can change the
project and reach its own API, and little else.

%package core
Summary:        Sandbox for AI coding agents, without plugins

%description core
The hutch command. It is a complete sandbox, but knows no agent or tool by name.

%package plugins
Summary:        Plugins for hutch: agents, git, toolchains, ssh, gpu and more
Requires:       hutch-core%{?_isa} = %{version}-%{release}

%description plugins
The plugins that need no heavy library and do not hand over control of
the host.

%package devel
Summary:        Files for writing hutch plugins
Requires:       hutch-core%{?_isa} = %{version}-%{release}
Provides:       hutch-static = %{version}-%{release}

%description devel
The headers, the static helper library, the pkg-config file and the template.

# plugin_package [-d] [-r PACKAGE] NAME declares hutch-plugin-NAME; with -d it has a folder.
%define plugin_package(dr:) %{expand:
%%package plugin-%1
Summary:        The %1 plugin for hutch
Requires:       hutch-core%{?_isa} = %{version}-%{release} %{-r*}
%%description plugin-%1
The %1 plugin for hutch. "hutch plugins" says what it does, and its risk.
%%files plugin-%1
%{plugindir}/%1.*
%{-d:%{plugindir}/%1}
}

%plugin_package ai-jail
%plugin_package audit
%plugin_package -d -r hutch-plugins containers
%plugin_package docker
%plugin_package gcloud
%plugin_package -r hutch-plugin-secret github
%plugin_package kube
%plugin_package nix
%plugin_package -r hutch-plugin-secret seal
%plugin_package secret
%plugin_package systemd-user
%plugin_package tailscale
%plugin_package -d vm
%plugin_package x11

%prep
%autosetup

%build
%meson
%meson_build

%install
%meson_install

%files

%files core
%license LICENSE
%doc README.md SECURITY.md docs/*.md
%{_bindir}/hutch
%dir %{_libdir}/hutch
%dir %{plugindir}
%{_datadir}/bash-completion/completions/hutch
%{_datadir}/fish/vendor_completions.d/hutch.fish
%{_datadir}/hutch
%{_datadir}/zsh/site-functions/_hutch
%{_mandir}/man1/*
%{_mandir}/man5/*

%files plugins
%{plugindir}/*
%exclude %{plugindir}/ai-jail.*
%exclude %{plugindir}/audit.*
%exclude %{plugindir}/containers
%exclude %{plugindir}/containers.*
%exclude %{plugindir}/docker.*
%exclude %{plugindir}/gcloud.*
%exclude %{plugindir}/github.*
%exclude %{plugindir}/kube.*
%exclude %{plugindir}/nix.*
%exclude %{plugindir}/seal.*
%exclude %{plugindir}/secret.*
%exclude %{plugindir}/systemd-user.*
%exclude %{plugindir}/tailscale.*
%exclude %{plugindir}/vm
%exclude %{plugindir}/vm.*
%exclude %{plugindir}/x11.*

%files devel
%doc sdk/examples
%{_includedir}/hutch
%{_libdir}/hutch/template
%{_libdir}/libhutch-helpers.a
%{_libdir}/pkgconfig/hutch-plugin.pc
%{_mandir}/man3/*

%changelog
* Sun Dec 27 2026 The hutch authors - 1.0.0-1
- First release.
