#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "device/choose_block.hpp"
#include "ptx/opencl_rewrite.hpp"
#include "ptx/ptx_module.hpp"
#include "support/catch.hpp"

#include <array>
#include <map>

namespace clpipe::core {
namespace {

std::string as_module(const std::string& items) {
  return "// A comment; with .entry in it\n.version 9.0\n.target sm_90, texmode_independent\n.address_size "
         "64\n" +
         items + "\n.metadata_section {\n.metadata 0 {\n\"cl_kernel_arg_name\", \"}\"\n}\n} // end\n";
}

bool holds(const RewrittenPtx& ptx, std::string_view part) {
  return ptx.text.find(part) != std::string::npos;
}

TEST_CASE("PTX is taken apart at its top level") {
  const std::string code =
      ".const .align 4 .b8 table[8] = {1, 2};\n.func (.param .b32 r) far(.param .b32 x);\n"
      ".visible .entry k(.param .u8 a, .param .align 4 .b8 s[40])\n.maxntid 64, 1, 1\n{ { ret; } }";
  const std::vector<PtxItem> items = parse_ptx(code);
  REQUIRE(items.size() == 3);
  CHECK((items[0].kind == PtxItem::Kind::variable && items[0].name == "table"));
  CHECK((items[1].name == "far" && !items[1].body));
  CHECK(items[2].body == " { ret; } ");
  CHECK(declared_bytes(items[2].parameter_list().at(0)) == 1);
  CHECK(declared_bytes(items[2].parameter_list().at(1)) == 40);
}

TEST_CASE("the OpenCL driver's registers become a parameter, which calls pass on") {
  const RewrittenPtx ptx = rewrite_opencl_ptx(as_module(R"(
.func bare() { ret; }
.func (.param .b32 result) far(.param .b32 far_param_0) { mov.b32 %r1, %envreg6; ret; }
.entry k() { mov.b32 %r2, %envreg3;
  call.uni (retval0),
  far,
  (
  param0
  );
  call.uni bare, (
  );
  ret; })"));
  CHECK(ptx.refused.empty());
  CHECK(holds(ptx, ".entry k(.param .align 4 .b8 clpipe_registers[40])"));
  CHECK(holds(ptx, "ld.param.b32 %clpipe_register3, [clpipe_registers+12];"));
  CHECK(holds(ptx, "far(.param .b32 far_param_0,\n.reg .b32 %clpipe_register0, "));
  CHECK(holds(ptx, "far, (param0, %clpipe_register0, "));
  CHECK(holds(ptx, "bare, (%clpipe_register0, "));
  for (const char* gone : {"envreg", "texmode", "metadata"}) CHECK_FALSE(holds(ptx, gone));
}

TEST_CASE("__local parameters become offsets, and constants move only if one is a parameter") {
  const std::string table =
      ".const .align 4 .b8 table[4] = {1};\n.entry own() {\nld.const.u32 %r1, [table];\n}\n";
  const RewrittenPtx ptx = rewrite_opencl_ptx(as_module(table + R"(
.entry k(.param .u64 .ptr .shared .align 4 k_param_1, .param .u64 .ptr .const .align 4 k_param_10) {
  ld.param.u64 %rd1, [k_param_1];
  ld.param.u64 %rd2, [k_param_10];
})"));
  CHECK(holds(ptx, "[k_param_1];\nadd.u64 %rd1, %rd1, %clpipe_base;"));
  CHECK_FALSE(holds(ptx, "add.u64 %rd2"));
  CHECK(holds(ptx, "ld.global.u32 %r1, [table]"));
  CHECK_FALSE(holds(ptx, ".const"));
  CHECK(holds(rewrite_opencl_ptx(as_module(table)), "ld.const.u32"));
}

TEST_CASE("a kernel that CUDA cannot run is left out with its reason, and the others stay") {
  const RewrittenPtx ptx = rewrite_opencl_ptx(as_module(R"(
.func (.param .b32 r) vprintf(.param .b64 a);
.extern .func secret();
.global .samplerref nearest = { addr_mode_0 = clamp_to_edge };
.entry early() { call.uni late, (); }
.func late() { call.uni (retval0), vprintf, (param0); }
.entry image(.param .texref image_param_0) { ret; }
.entry sampled() { mov.u64 %rd1, nearest; }
.entry hidden() { call.uni secret, (); }
.entry odd() { mov.b32 %r1, %envreg12; }
.entry add() { call.uni late, (); }
.entry texref() { add.s32 %r1, %r1, 1; })"));
  CHECK(ptx.refused == std::map<std::string, std::string>{
                           {"early", "it calls printf"},
                           {"add", "it calls printf"},
                           {"image", "it uses images or samplers"},
                           {"sampled", "it uses images or samplers"},
                           {"hidden", "it calls secret, which only the OpenCL driver has"},
                           {"odd", "it reads the register %envreg12, which only the OpenCL driver sets"}});
  CHECK(holds(ptx, ".entry texref("));
  CHECK_FALSE(holds(ptx, "vprintf"));
}

TEST_CASE("what is not recognised is refused whole") {
  const std::string text =
      GENERATE(std::string("\x7f"
                           "ELF"),
               std::string(), as_module(".novelty x;"),
               as_module(".entry k(.param .u64 .ptr .shared .align 4 p) {\nmov.u64 %rd1, p;\n}"));
  Diagnostics found;
  REQUIRE_FALSE(found.attempt([&] { rewrite_opencl_ptx(text); }));
  CHECK(found.sorted().at(0).cause == Cause::unsupported);
}

TEST_CASE("a chosen block divides the launch") {
  using Sizes = std::array<size_t, 3>;
  CHECK(choose_block({1 << 20, 1, 1}, 1024) == Sizes{256, 1, 1});
  CHECK(choose_block({1000, 1, 1}, 1024) == Sizes{250, 1, 1});
  CHECK(choose_block({960, 7, 1}, 128) == Sizes{96, 1, 1});
  CHECK(choose_block({1009, 1, 1}, 1024) == Sizes{1009, 1, 1});
  CHECK(choose_block({1009, 1, 1}, 512) == Sizes{1, 1, 1});
  CHECK(choose_block({8, 6, 1000}, 1024) == Sizes{8, 6, 5});
  CHECK(choose_block({1, 1, 1024}, 1024) == Sizes{1, 1, 64});
}

}  // namespace
}  // namespace clpipe::core
