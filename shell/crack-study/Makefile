# The three studies of the crack paper (Machines 14(1), 17), over every ordered pair of speeds.
#
#   make -C shell/crack-study                       # quick: one pair, small, to see it work
#   make -C shell/crack-study PROFILE=full -j2      # the paper's sizes, on the simulated rig
#   make -C shell/crack-study PROFILE=full RECORDINGS=/path/to/imported.h5
#
# It ends by printing $(OUT)/tables.md. Run it again to resume. It needs GNU make 4.3, and paths
# without spaces.

PROFILE ?= quick
SEED ?= 0
PYTHON ?= python
HERE := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))
OUT ?= build/$(if $(RECORDINGS),$(basename $(notdir $(RECORDINGS))),simulated)-$(PROFILE)-$(SEED)

ifdef RECORDINGS
  SPLIT_BY ?= time
  SPEEDS ?= $(shell $(PYTHON) $(HERE)speeds.py $(RECORDINGS))
else
  SPLIT_BY ?= group
  SPEEDS ?= 1500 1750 2000
endif
SPEEDS := $(SPEEDS)
ALL_PAIRS := $(foreach a,$(SPEEDS),$(foreach b,$(filter-out $a,$(SPEEDS)),$a-$b))
ifeq ($(ALL_PAIRS),)
  $(error the study needs recordings at two speeds or more, and found '$(SPEEDS)')
endif

# TUNED is the network of studies 2 and 3, and TUNED_OPTIONS selects it: try `--search FILE`.
ifeq ($(PROFILE),full)
  PAIRS ?= $(ALL_PAIRS)
  SIMULATE ?= --takes 50
  PER_CLASS ?= 100
  TUNED ?= go-cnn1d
  ADAPT_OPTIONS ?= --epochs 8
  STUDY_1 ?= lr cart svm rf ann jda bda easytl dann deepcoral mmd adda
  STUDY_3 ?= A B C D E F
else ifeq ($(PROFILE),quick)
  PAIRS ?= $(lastword $(ALL_PAIRS))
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

# A row of a table is: model, class shares, method or -, balancing, and then its name.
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

SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
MAKEFLAGS += --no-builtin-rules
.PRECIOUS: $(addprefix $(OUT)/,rows/%.h5 models/%.h5 adapted/%.h5)
.SECONDEXPANSION:
.PHONY: all networks
export OMP_NUM_THREADS ?= 1

# A file's name is its words joined by hyphens; $(call part,N) is the Nth word of the stem.
part = $(word $1,$(subst -, ,$*))
results = $(foreach row,$1,$(foreach pair,$(PAIRS),$(OUT)/results/$(row)-$(pair).h5))
input_of = $(if $(filter %cnn1d $(TUNED),$1),short,$(if $(filter linear,$1),long,classic))

all: $(OUT)/tables.md
	@cat $<

# The slow part, on its own.
networks: $(call results,$(STUDY_3))

# An empty file named for each stage's settings: when they change, that stage is made again.
stamp = $(OUT)/$1-$(firstword $(shell echo '$2' | cksum)).stamp
DATA_STAMP := $(call stamp,data,$(RECORDINGS) $(SPEEDS) $(SPLIT_BY) $(SIMULATE) $(PER_CLASS) $(SEED))
PRETRAIN_STAMP := $(call stamp,pretrain,$(TUNED_OPTIONS) $(PRETRAIN_OPTIONS))
ADAPT_STAMP := $(call stamp,adapt,$(ADAPT_OPTIONS))
$(DATA_STAMP) $(PRETRAIN_STAMP) $(ADAPT_STAMP): $(OUT)/%.stamp:
	@mkdir -p $(addprefix $(OUT)/,rows models adapted results)
	@rm -f $(OUT)/$(call part,1)-*.stamp
	@touch $@

# Sources and pools come from train.h5. No model sees test.h5, with or without its labels.
SIMULATED = rotorkit simulate healthy crack $(SPEEDS:%=--rpm %) $(SIMULATE) --seed $(SEED) |
$(OUT)/train.h5 $(OUT)/test.h5 &: $(DATA_STAMP) $(RECORDINGS)
	$(if $(RECORDINGS),,$(SIMULATED)) rotorkit split $(RECORDINGS) --by $(SPLIT_BY) \
	  --fraction 0.5 --seed $(SEED) --train $(OUT)/train.h5 --test $(OUT)/test.h5

# rows/INPUT-SHARES-ROLE-RPM.h5
$(OUT)/rows/%.h5: $(OUT)/train.h5 $(OUT)/test.h5
	$(PYTHON) $(HERE)draw.py $(if $(filter test,$(call part,3)),$(OUT)/test.h5,$<) $@ \
	  $(subst -, ,$*) --per-class $(PER_CLASS) --seed $(SEED)

# models/SHARES-RPM-MODEL.h5: one serves every task and method that starts from it.
model_of_stem = $(patsubst $(call part,1)-$(call part,2)-%,%,$*)
$(OUT)/models/%.h5: $(OUT)/rows/$$(call input_of,$$(model_of_stem))-$$(call part,1)-source-$$(call part,2).h5 $(PRETRAIN_STAMP)
	rotorkit pretrain $< --seed $(SEED) -o $@ \
	  $(if $(filter $(TUNED),$(model_of_stem)),$(TUNED_OPTIONS),--model $(model_of_stem)) \
	  $(if $(filter short,$(call input_of,$(model_of_stem))),$(PRETRAIN_OPTIONS))

# adapted/ROW-SOURCE-TARGET.h5 and results/ROW-SOURCE-TARGET.h5
field = $(word $1,$(row.$(call part,1)))
input = $(call input_of,$(call field,1))
rows = $(OUT)/rows/$(input)-$(call field,2)-$1-$(call part,$2).h5
model = $(OUT)/models/$(call field,2)-$(call part,2)-$(call field,1).h5

$(OUT)/adapted/%.h5: $$(model) $$(call rows,pool,3) $$(call rows,source,2) $(ADAPT_STAMP)
	rotorkit adapt $< $(call rows,pool,3) --source $(call rows,source,2) --seed $(SEED) -o $@ \
	  --method $(call field,3) --balance $(call field,4) \
	  $(if $(filter short,$(input)),$(ADAPT_OPTIONS))

$(OUT)/results/%.h5: $$(if $$(filter -,$$(call field,3)),$$(model),$(OUT)/adapted/$$*.h5) $$(call rows,test,3)
	rotorkit evaluate $^ --seed $(SEED) -o $@ --task '$(call part,2)>$(call part,3)' \
	  --name '$(wordlist 5,99,$(row.$(call part,1)))' >/dev/null

BALANCED := $(call results,$(STUDY_1) $(filter A,$(STUDY_3)) default_balanced)
IMBALANCED := $(call results,$(filter-out A,$(STUDY_3)) default_imbalanced)
TABLE_5 := $(call results,$(STUDY_3) default_balanced default_imbalanced)

# Phony, since the choice of rows and pairs may differ from the last run.
.PHONY: $(OUT)/tables.md
$(OUT)/tables.md: $(BALANCED) $(IMBALANCED)
	@{ printf '### Studies 1 and 2: balanced classes\n\n'; \
	  rotorkit report --format md --metric accuracy $(BALANCED); \
	  printf '\n### Study 3: imbalanced classes\n\n'; \
	  rotorkit report --format md --metric balanced_accuracy $(IMBALANCED); \
	  printf '\n### Table 5\n\n'; \
	  $(PYTHON) $(HERE)table5.py $(TABLE_5); } >$@.part
	@mv $@.part $@
