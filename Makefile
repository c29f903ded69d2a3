# make demo      step 720,300 cells from Fortran          GRID="140 105 49" DEVICE=cuda:0 THREADS=1
# make test      every test, LibTorch's included
# make install   the command, the libraries, the headers  PREFIX=/usr/local DESTDIR=
# make install-library    the same without the command, so without NetCDF
# make install-kinetics-library    the surrogate of KM-SUB, for C and Fortran
# make experiments        the 3-D example host against the reference solver
# make bench     time every interface                     BENCH=--quick
# make gpu-kit   programs that check and time a real GPU, in build/gpu-kit
# make lint, make header, make clean
#
# TORCH=1 adds the LibTorch engine. Each target first installs the packages that it lacks.

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DELETE_ON_ERROR:
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

PREFIX ?= /usr/local
GRID ?= 140 105 49
DEVICE ?= cpu
THREADS ?= 1
FFLAGS ?= -O2
ifeq ($(origin FC),default)
FC := gfortran
endif
export FC CC CXX

export AIMACI_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/aimaci
# Finds the packages that were unpacked for a user without root, if any were.
export BASH_ENV := $(AIMACI_CACHE)/environment
PROVIDE := packaging/provide
export CUDA_TOOLS := $(AIMACI_CACHE)/cuda-12.9/nvidia
export MOCK_CUDA := $(abspath build/mock-cuda)

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
# In order of dependence.
FORTRAN_SOURCES := $(addprefix fortran/src/aimaci,$(addsuffix .f90,_c _arrays _mapping _stepping _recording) .f90)
TARGET_ROOT := $(or $(CARGO_TARGET_DIR),target)
SYSTEM_LIBRARIES := -lm -ldl -lpthread

# The two builds are kept apart, since their libraries have the same file names.
ifeq ($(TORCH),1)
BUILD := build/torch
TARGET_DIR ?= $(TARGET_ROOT)/torch
ENGINE := torch
VENV := $(AIMACI_CACHE)/torch-2.11.0
TORCH_LIB = $(shell echo $(VENV)/lib/python3*/site-packages/torch/lib)
CARGO = PATH="$(VENV)/bin:$$PATH" VIRTUAL_ENV=$(VENV) LIBTORCH_USE_PYTORCH=1 \
	LD_LIBRARY_PATH="$(TORCH_LIB)$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH}" cargo
FEATURES := --features torch
# No symbol refers to libtorch, yet it is what loads CUDA, so the linker must keep it.
LIBRARIES = -L$(TORCH_LIB) -Wl,-rpath,$(TORCH_LIB) -Wl,--push-state,--no-as-needed -ltorch \
	-Wl,--pop-state -ltorch_cpu -lc10 -l:libgomp.so.1 -lstdc++ $(SYSTEM_LIBRARIES)
RUST_NEEDS := cc binutils c++ patchelf torch
else
BUILD := build/native
TARGET_DIR ?= $(TARGET_ROOT)
ENGINE := $(if $(filter cpu,$(DEVICE)),native,cuda)
CARGO := cargo
LIBRARIES := $(SYSTEM_LIBRARIES)
RUST_NEEDS := cc binutils
endif
CARGO_FLAGS = --release --locked --target-dir $(TARGET_DIR) $(FEATURES)
PACKAGES := -p aimaci
FORTRAN_NEEDS := $(filter gfortran,$(FC))
HOST_TEST_NEEDS := $(FORTRAN_NEEDS) c++ pkg-config cmake valgrind netcdf netcdf-fortran git
STAGE = $(DESTDIR)$(PREFIX)

.PHONY: demo install install-library install-kinetics-library test test-native test-torch test-packages \
	experiments bench lint gpu-kit header clean always

demo: $(BUILD)/demo
	$(BUILD)/demo $(GRID) $(ENGINE) $(DEVICE) $(THREADS)

$(BUILD)/demo: $(BUILD)/aimaci.f90 examples/common/synthetic_air.f90 examples/demo.f90 $(BUILD)/libaimaci.a
	@$(PROVIDE) $(FORTRAN_NEEDS)
	cd $(BUILD) && $(FC) $(FFLAGS) -o demo $(abspath $^) $(LIBRARIES)

$(BUILD)/aimaci.f90: $(FORTRAN_SOURCES)
	@mkdir -p $(@D)
	cat $^ > $@

$(TARGET_DIR)/release/libaimaci.a: always
	@$(PROVIDE) $(RUST_NEEDS) $(COMMAND_NEEDS)
	$(CARGO) build $(CARGO_FLAGS) $(PACKAGES)

$(BUILD)/aimaci.o: $(TARGET_DIR)/release/libaimaci.a include/aimaci.h packaging/localise
	@mkdir -p $(@D)
	packaging/localise $< include/aimaci.h $@

$(BUILD)/libaimaci.a: $(BUILD)/aimaci.o
	$(AR) rcs $@ $<

$(BUILD)/libaimaci.so: $(BUILD)/aimaci.o
	$(CC) -shared -Wl,-soname,libaimaci.so -Wl,--no-undefined -o $@ $< $(LIBRARIES)

install-library: $(BUILD)/libaimaci.a $(BUILD)/libaimaci.so $(BUILD)/aimaci.f90
	install -D -m 644 -t "$(STAGE)/lib" $(BUILD)/libaimaci.a
	install -D -m 755 -t "$(STAGE)/lib" $(BUILD)/libaimaci.so
	install -D -m 644 -t "$(STAGE)/include" include/aimaci.h $(BUILD)/aimaci.f90
	install -D -m 644 -t "$(STAGE)/share/aimaci" fortran/wrf-chem/module_aimaci_wrfchem.F
	@for file in aimaci.pc aimaci-config.cmake aimaci-config-version.cmake; do \
		sed 's|@VERSION@|$(VERSION)|; s|@LIBRARIES@|$(LIBRARIES)|' packaging/$$file.in > $(BUILD)/$$file; done
	install -D -m 644 -t "$(STAGE)/lib/pkgconfig" $(BUILD)/aimaci.pc
	install -D -m 644 -t "$(STAGE)/lib/cmake/aimaci" $(BUILD)/aimaci-config*.cmake

install: PACKAGES += -p aimaci-cli
install: COMMAND_NEEDS := pkg-config netcdf
install: install-library
	install -D -m 755 -t "$(STAGE)/bin" $(TARGET_DIR)/release/aimaci
ifeq ($(TORCH),1)
	patchelf --set-rpath $(TORCH_LIB) "$(STAGE)/bin/aimaci"
endif

# The kinetic surrogate is a library of its own, which never needs LibTorch.
install-kinetics-library: SOURCE := crates/kinetics-surrogate
install-kinetics-library:
	@$(PROVIDE) cc binutils
	cargo build --release --locked --target-dir $(TARGET_ROOT) -p aimaci-kinetics-surrogate
	@mkdir -p build/kinetics
	packaging/localise $(TARGET_ROOT)/release/libaimaci_kinetics_surrogate.a $(SOURCE)/include/aimaci_kinetics.h \
		build/kinetics/aimaci_kinetics.o
	$(AR) rcs build/kinetics/libaimaci_kinetics.a build/kinetics/aimaci_kinetics.o
	install -D -m 644 -t "$(STAGE)/lib" build/kinetics/libaimaci_kinetics.a
	install -D -m 644 -t "$(STAGE)/include" $(SOURCE)/include/aimaci_kinetics.h $(SOURCE)/fortran/aimaci_kinetics.f90

# The packages' builds fill the core that the other tests often leave idle.
test:
	@$(PROVIDE) cc binutils $(HOST_TEST_NEEDS)
	$(MAKE) test-packages TORCH= & packages=$$!; trap wait EXIT; \
	$(MAKE) test-native TORCH=; $(MAKE) test-torch TORCH=1; wait $$packages

$(MOCK_CUDA)/libcuda.so.1: always
	@$(PROVIDE) cc
	cargo build --release --locked --target-dir $(TARGET_ROOT) -p aimaci-mock-cuda
	install -D -C $(TARGET_ROOT)/release/libaimaci_mock_cuda.so $@

# Hosts are linked against a tree installed outside the checkout. ONLY="name ..." picks tests.
test-native: $(MOCK_CUDA)/libcuda.so.1
	@$(PROVIDE) $(HOST_TEST_NEEDS) cuda-tools --optional mpi flang
	prefix=$$(mktemp -d); trap 'rm -r "$$prefix"' EXIT; \
	$(MAKE) install-library install-kinetics-library PREFIX="$$prefix" DESTDIR=; \
	tests/hosts/run "$$prefix" native $(ONLY)

# The install selects what `cargo test` does, so that nothing is compiled twice.
test-torch: $(MOCK_CUDA)/libcuda.so.1
	@$(PROVIDE) $(RUST_NEEDS) $(HOST_TEST_NEEDS) --optional mpi
	$(CARGO) test $(CARGO_FLAGS) --workspace --no-fail-fast
	prefix=$$(mktemp -d); trap 'rm -r "$$prefix"' EXIT; \
	$(MAKE) install PREFIX="$$prefix" DESTDIR= PACKAGES="--workspace --lib --bins --tests"; \
	tests/hosts/run "$$prefix" torch $(ONLY)

test-packages:
	@$(PROVIDE) $(RUST_NEEDS) pkg-config netcdf git
	CARGO_TARGET_DIR=$(abspath $(TARGET_ROOT))/packages tests/hosts/packages

# Each build adds its own programs to the kit, so run this without and then with TORCH=1.
gpu-kit: KIT_TARGETS := -p aimaci -p aimaci-cli --test cuda
gpu-kit: $(MOCK_CUDA)/libcuda.so.1
	@$(PROVIDE) cuda-tools patchelf
	$(MAKE) install $(BUILD)/demo PREFIX=$(abspath $(BUILD))/prefix DESTDIR= PACKAGES="$(KIT_TARGETS) --lib --bins"
	$(CARGO) build $(CARGO_FLAGS) $(KIT_TARGETS) --message-format json \
		| grep -o '"executable":"[^"]*/cuda-[^"/]*' | cut -d '"' -f 4 | xargs tests/cuda/pack build/gpu-kit $(BUILD)

experiments:
	@$(PROVIDE) $(FORTRAN_NEEDS) pkg-config netcdf-fortran mpi
	$(MAKE) install PREFIX=$(abspath $(BUILD))/prefix DESTDIR=
	examples/transport/experiments $(abspath $(BUILD))/prefix $(BUILD)/experiments

bench:
	@$(PROVIDE) $(FORTRAN_NEEDS)
	$(MAKE) install PREFIX=$(abspath $(BUILD))/prefix DESTDIR= PACKAGES="-p aimaci -p aimaci-cli -p aimaci-bench"
	$(if $(TORCH_LIB),LD_LIBRARY_PATH="$(TORCH_LIB)$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH}") \
		$(TARGET_DIR)/release/aimaci-bench $(BUILD)/prefix $(BENCH)

# tch's doc-only feature skips LibTorch and its C++ shim. The host tests compile with -Werror.
lint:
	@$(PROVIDE) cc pkg-config netcdf
	cargo fmt --all --check
	cargo clippy --locked --target-dir $(TARGET_ROOT)/lint --workspace --all-targets \
		--features torch,tch/doc-only -- -D warnings

header:
	@mkdir -p build
	cargo run --quiet --release --locked -p aimaci-header > build/aimaci.h
	mv build/aimaci.h include/aimaci.h

clean:
	rm -rf build
	cargo clean
