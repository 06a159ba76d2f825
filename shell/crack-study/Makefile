# The three studies of the crack paper (Machines 14(1), 17), over every ordered pair of speeds.
#
#   make -C shell/crack-study                       # quick: one pair, small, to see it work
#   make -C shell/crack-study PROFILE=full -j2      # the paper's sizes, on the simulated rig
#   make -C shell/crack-study PROFILE=full RECORDINGS=/path/to/imported.h5
#
# It ends by printing $(OUT)/tables.md. Run it again to resume. This file names the rows, and
# ../Makefile runs them.

PROFILE ?= quick
SEED ?= 0
SEEDS ?= $(SEED)
PYTHON ?= python
HERE := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))
OUT ?= build/$(if $(RECORDINGS),$(basename $(notdir $(RECORDINGS))),simulated)-$(PROFILE)-$(SEED)
OUT := $(OUT)

# TUNED is the network of studies 2 and 3, and TUNED_OPTIONS selects it: try `--search FILE`.
ifeq ($(PROFILE),full)
  SIMULATE ?= --takes 50
  PER_CLASS ?= 100
  TUNED ?= go-cnn1d
  ADAPT_OPTIONS ?= --epochs 8
  STUDY_1 ?= lr cart svm rf ann jda bda easytl dann deepcoral mmd adda
  STUDY_3 ?= A B C D E F
else ifeq ($(PROFILE),quick)
  PAIRS ?= $(lastword $(VALUES))-$(lastword $(filter-out $(lastword $(VALUES)),$(VALUES)))
  SIMULATE ?= --takes 10 --rate 12800
  PER_CLASS ?= 20
  TUNED ?= cnn1d
  ADAPT_OPTIONS ?= --epochs 2
  STUDY_1 ?= jda
  STUDY_3 ?= A B C D E F
else
  $(error PROFILE is '$(PROFILE)'; choose quick or full)
endif
TUNED_OPTIONS ?= --model $(TUNED)

ifdef RECORDINGS
  SPLIT_BY ?= time
else
  SPLIT_BY ?= group
  SPEEDS ?= 1500 1750 2000
  SIMULATION := healthy crack $(SPEEDS:%=--rpm %) $(SIMULATE) --seed $(SEED)
  RECORDINGS := $(OUT)/simulated-$(firstword $(shell echo '$(SIMULATION)' | cksum)).h5
  $(RECORDINGS):
	@mkdir -p $(@D)
	rotorkit simulate $(SIMULATION) -o $@
endif
ifdef SPEEDS
  VALUES := $(SPEEDS)
endif
ifdef PAIRS
  TASKS = $(PAIRS)
endif

# A row of a table is: model, class shares, method or -, balancing, and then its name.
# ROW.options adds options of `adapt`.
$(foreach m,lr cart svm rf ann,$(eval row.$m := $m balanced - - $m, source-only))
$(foreach m,jda bda easytl,$(eval row.$m := knn balanced $m none $m))
$(foreach m,dann deepcoral mmd adda,$(eval row.$m := cnn1d balanced $m none cnn1d+$m))
row.A := $(TUNED) balanced adda none A: $(TUNED)+adda, balanced
row.B := $(TUNED) imbalanced adda none B: $(TUNED)+adda, imbalanced
row.C := $(TUNED) imbalanced deepcoral none C: $(TUNED)+deepcoral, imbalanced
row.D := $(TUNED) imbalanced dann none D: $(TUNED)+dann, imbalanced
row.E := $(TUNED) imbalanced adda smote E: $(TUNED)+adda+SMOTE, imbalanced
row.F := $(TUNED) imbalanced adda auto F: $(TUNED)+adda+auto, imbalanced
row.default_balanced := linear balanced align auto default model, balanced
row.default_imbalanced := linear imbalanced align auto default model, imbalanced

BALANCED := $(STUDY_1) $(filter A,$(STUDY_3)) default_balanced
IMBALANCED := $(filter-out A,$(STUDY_3)) default_imbalanced
METHODS := $(BALANCED) $(IMBALANCED)

input_of = $(if $(filter %cnn1d $(TUNED),$1),short,$(if $(filter linear,$1),long,classic))
for_networks = $(if $(filter short,$(call input_of,$1)),$2)
# $(call describe,ROW,MODEL,SHARES,METHOD,BALANCING) says it in the words of ../Makefile.
define describe
$1.model := $2.$3
$1.name := $(wordlist 5,99,$(row.$1))
$1.adapt := $(if $(filter-out -,$4),--method $4 --balance $5 $(call for_networks,$2,$(ADAPT_OPTIONS)) $($1.options))
$2.$3.pretrain ?= $(if $(filter $(TUNED),$2),$(TUNED_OPTIONS),--model $2) $(call for_networks,$2,$(PRETRAIN_OPTIONS))
$2.$3.prepare ?= $(PYTHON) $(HERE)draw.py $(call input_of,$2) $3 $$1 --per-class $(PER_CLASS) --seed $$2
endef
field = $(word $1,$(row.$(row)))
$(foreach row,$(METHODS),$(eval $(call describe,$(row),$(call field,1),$(call field,2),$(call field,3),$(call field,4))))

include $(HERE)../Makefile

.DEFAULT_GOAL := all
.PHONY: all networks
all: $(OUT)/tables.md
	@cat $<

# The slow part, on its own.
networks: $(call results,$(STUDY_3))

# Phony, since the choice of rows and pairs may differ from the last run.
.PHONY: $(OUT)/tables.md
$(OUT)/tables.md: $(call results,$(METHODS))
	@{ printf '### Studies 1 and 2: balanced classes\n\n'; \
	  rotorkit report --format md --metric accuracy $(call results,$(BALANCED)); \
	  printf '\n### Study 3: imbalanced classes\n\n'; \
	  rotorkit report --format md --metric balanced_accuracy $(call results,$(IMBALANCED)); \
	  printf '\n### Table 5\n\n'; \
	  $(PYTHON) $(HERE)table5.py $(call results,$(STUDY_3) default_balanced default_imbalanced); \
	  } >$@.part
	@mv $@.part $@
