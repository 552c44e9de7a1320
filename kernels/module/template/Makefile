# Builds this module for d4rd. Edit its sources, then: make && d4rctl module check .
#
# kernels.mk says which kernels it replaces, and config.mk for what. EXTRA_FLAGS goes to the compiler.
# Sources for a GPU also build for another: make BACKEND=hip TARGET=gfx1201
include config.mk kernels.mk

# The flags are the baseline's own. Others may round differently, which needs --allow-inexact.
ifeq ($(BACKEND),cuda)
  COMPILER = $(or $(shell command -v nvcc),/usr/local/cuda/bin/nvcc)
  FLAGS = -x cu -cubin -gencode=arch=$(TARGET:sm_%=compute_%),code=$(TARGET) --use_fast_math
  SOURCE = hip
  CODE = cubin
else ifeq ($(BACKEND),hip)
  COMPILER = clang-22
  FLAGS = -x hip -O3 --offload-arch=$(TARGET) --offload-device-only --no-gpu-bundle-output -nogpulib -nogpuinc \
          -mcode-object-version=5 -fno-hip-fp32-correctly-rounded-divide-sqrt -fapprox-func -Wall -Wextra \
          -Wno-missing-field-initializers -Xclang -target-feature -Xclang -real-true16
  SOURCE = hip
  CODE = hsaco
else
  COMPILER = $(CXX)
  # Without hidden visibility, inline variables would keep the library from ever being unloaded.
  FLAGS = -O2 -DNDEBUG -shared -fPIC -fvisibility=hidden -Wl,--no-undefined -Wall -Wextra \
          -Wno-missing-field-initializers $(FLAGS_$(TARGET))
  FLAGS_AVX2 = -mavx2 -mbmi -mbmi2 -mfma -mf16c -mpclmul -maes
  FLAGS_AVX3 = $(FLAGS_AVX2) -mavx512f -mavx512vl -mavx512dq -mavx512bw
  SOURCE = cc
  CODE = so
endif

ifeq ($(wildcard kernel.$(SOURCE)),)
  $(error these sources are not for the $(BACKEND) back end; to get those, run: d4rctl module new DIR \
          --engine $(ENGINE) $(if $(filter cc,$(SOURCE)),--backend cpu,--target $(TARGET)))
endif

FILES = $(addsuffix .$(CODE),$(patsubst all,$(ALL_KERNELS),$(KERNELS)))
PROBE = $(if $(filter true,$(HARDWARE_PACKING)),packing-probe/fp8_pack_probe.$(CODE))
COMPILE = $(COMPILER) $(FLAGS) -std=c++20 -I. -Iinclude $(EXTRA_FLAGS)

.DELETE_ON_ERROR:
.PHONY: clean always

build-info.json: $(FILES) $(PROBE) always
	@{ printf '{\n  "architecture": "%s",\n  "family": "%s",\n' '$(TARGET)' '$(ENGINE)'; \
	   printf '  "numerics": "%s",\n  "experimental": true,\n' '$(NUMERICS)'; \
	   printf '  "hardwarePacking": %s,\n' '$(HARDWARE_PACKING)'; \
	   printf '  "compilerVersion": "%s",\n' "$$($(COMPILER) --version | grep -m1 '[0-9]\.[0-9]' | tr -d '"\\')"; \
	   printf '  "sources": {\n'; \
	   sed -E '1d; s|^(.{64})  \./(.*)|    "\2": "\1",|; $$s|,$$||' .inputs; \
	   printf '  },\n  "modules": ['; \
	   for file in $(FILES); do \
	     printf '%s\n    {"Algorithm": "SHA256", "Hash": "%s", "Path": "%s"}' "$$more" \
	            "$$(sha256sum <$$file | cut -c1-64 | tr a-f A-F)" $$file; \
	     more=,; \
	   done; \
	   printf '\n  ]\n}\n'; } >$@

packing-probe/fp8_pack_probe.$(CODE): .inputs
	@mkdir -p $(@D)
	$(COMPILE) -o $@ probe.$(SOURCE)

%.$(CODE): .inputs
	$(COMPILE) $(or $(DEFINES_$*),$(error kernels.mk has no kernel $*)) -o $@ kernel.$(SOURCE)

# The command, and the hash of each source, by which the gate knows a stale build. Changes only when they do.
.inputs: always
	$(file >$@.new,$(COMPILE))
	@find -L . -type f -regextype posix-extended -regex '(\./Makefile|[^"\]*\.(h|hpp|inc|cc|cu|hip|mk))' \
	   -exec sha256sum {} + | LC_ALL=C sort >>$@.new
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@

clean:
	rm -rf build-info.json .inputs packing-probe *.$(CODE)
