# packaging/build-rpm runs this on the files that `make build` built in cuckoo_root.

# A release build has no debug information of its own to split off.
%global debug_package %{nil}

Name:           libcuckoo-filter
Version:        %{cuckoo_version}
Release:        1%{?dist}
Summary:        Set membership filter that can forget keys
License:        %{cuckoo_license}

%description
A cuckoo filter sits before a slow lookup, and answers "definitely not" or
"maybe" from a few bits per key. Unlike a Bloom filter, it can remove keys.

%package devel
Summary:        Development files for %{name}
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description devel
The C and C++ headers, the manual, and the files for pkg-config and CMake.
It is unrelated to the hash table named libcuckoo.

%package static
Summary:        Static library for %{name}
Requires:       %{name}-devel%{?_isa} = %{version}-%{release}

%description static
The static library of %{name}.

%package -n cuckoo-filter
Summary:        Command that builds, queries and merges cuckoo filter files
License:        %{cuckoo_command_license}

%description -n cuckoo-filter
The cuckoo command, its manual and its shell completions. It reads and writes
the same files as the library, and does not depend on it.

%install
DESTDIR="%{buildroot}" PREFIX=%{_prefix} LIBDIR=%{_libdir} INCLUDEDIR=%{_includedir} \
    BINDIR=%{_bindir} DATADIR=%{_datadir} COMMAND_DOCDIR=%{_datadir}/licenses/cuckoo-filter \
    MANDIR=%{_mandir} DOCDIR=%{_datadir}/licenses/%{name} "%{cuckoo_root}/packaging/install" add

%files
%dir %{_datadir}/licenses/%{name}
%license %{_datadir}/licenses/%{name}/*
%{_libdir}/libcuckoo.so.1
%{_libdir}/libcuckoo.so.%{version}

%files devel
%{_includedir}/cuckoo*
%{_libdir}/libcuckoo.so
%dir %{_libdir}/cmake
%{_libdir}/cmake/cuckoo
%{_libdir}/pkgconfig/cuckoo.pc
%{_mandir}/man3/cuckoo*.3*

%files static
%{_libdir}/libcuckoo.a

%files -n cuckoo-filter
%dir %{_datadir}/licenses/cuckoo-filter
%license %{_datadir}/licenses/cuckoo-filter/*
%{_bindir}/cuckoo
%{_mandir}/man1/cuckoo*.1*
# The package requires none of the shells, so it co-owns their directories.
%{_datadir}/bash-completion
%{_datadir}/fish
%{_datadir}/zsh
