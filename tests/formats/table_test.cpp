#include <optional>
#include <string>
#include <string_view>

#include "data/nan_payloads.hpp"
#include "formats/file_tools.hpp"
#include "support/catch.hpp"

namespace clpipe::core {
namespace {

std::string table(std::string_view text, std::string_view type = "double", std::optional<Shape> shape = {}) {
  return read_back("d.csv", text, {.type = type_named(type), .shape = shape});
}

struct TableExample {
  const char* text;
  const char* result;
  const char* type = "double";
  std::optional<Shape> shape{};
};

void check_tables(std::initializer_list<TableExample> examples) {
  for (const TableExample& example : examples) {
    INFO(example.text);
    CHECK(table(example.text, example.type, example.shape) == example.result);
  }
}

TEST_CASE("a table reads the same however it was saved") {
  for (const char* text : {
           "1.5,2\n3,-40\n",
           "1.5,2\n3,-40",
           "\xef\xbb\xbfx,y\r\n1.5,2\r\n\r\n3,-4e1\r\n",
           "x,y\r1.5,2\r3,-40\r",
           "x,y\r\r\n1.5,2\r\r\n3,-40\r\r\n",
           "Run 7\n\nx;y\n1,5;2\n3;-4E1",
           "Run 7\n1.5,2\n3,-40\n",
           "Run 7\n\n1.5 2\n3 -40\n",
           "Results of run 7\n1.5 2\n3 -40\n",
           "2024\n\nx,y\n1.5,2\n3,-40\n",
           "Exported,2024-01-05\nSamples,2\nx1,x2\n1.5,2\n3,-40\n",
           "Run 7,,\n,,\nx,y,\n1.5,2,\n,,\n3,-40,\n,,\n",
           ";;\n;x;y\n;1,5;2\n;3;-40\n",
           "sep=;\n1,5;2\n3;-40\n",
           "\"sep=|\"\r\nx|y\r\n1.5|2\r\n3|-40\r\n",
           "# made by savetxt\n 1.500000e+00\t 2.0\n 3.0\t-40.0\n",
           "  1.5    2 # first\n#### rule\n  3\t-40\n",
           "\"# a, b\",\n1.5,2\n3,-40\n",
           "1.5\t\t2\n3\t\t-40\n",
           "1,5\t2\n3\t-40\n",
           "1.5,\t2\n3,\t-40\n",
           "1.5, 2,\n3, -40\n",
           "1.5;2\n3;-40\n",
           "\"x\",\"y, in m\"\n\"1.5\",\"2\"\n\"3\",\"-40\"\n",
           "\"1,5\",2\n3,-40\n",
           "\"time\n(s)\",y\n1.5,2\n3,-40\n",
           "t,x\ns,m\n1.5,2\n3,-40\n",
           "温度1,温度2\n1.5,2\n3,-40\n",
           "\xb5m,\xb0K\n1.5,2\n3,-40\n",
           ",x,y\n0,1.5,2\n1,3,-40\n",
           ",0,1\n0,1.5,2\n1,3,-40\n",
           "\"\",\"x\",\"y\"\n\"1\",1.5,2\n\"2\",3,-40\n",
           "+1.5,2.\n.3D+01,\u221240\u00a0\n",
       }) {
    INFO(text);
    CHECK(table(text) == "double [2, 2]: 1.5 2 3 -40");
    CHECK(table(text, "float", Shape{2, 2}) == "float [2, 2]: 1.5 2 3 -40");
  }
}

TEST_CASE("a damaged table is refused at its line and column") {
  check_tables({
      {"1.5,2\n3,\n", "2:3: this row has 1 value, but line 1 has 2"},
      {"1.5,2\n3,4,5\n", "2:5: this row has 3 values, but line 1 has 2"},
      {"1.5,,2\n3,4,5\n", "1:5: this cell is empty"},
      {"1\t2\t3\n4\t\t6\n", "2:3: this cell is empty"},
      {"1\t\t3\n\t5\t6\n", "2:1: this cell is empty"},
      {",2.5\n3,4\n", "2:1: this row has 2 values, but line 1 has 1"},
      {"x\n1\n\"\"\n3\n", "3:1: this cell is empty"},
      {"x\n\"\"\n3\n", "2:1: this cell is empty"},
      {"1.5,2\r3,x\r", "2:3: 'x' is not a number"},
      {"1.5,2\n#N/A,4\n", "2:1: '#N/A' is not a number"},
      {"#DIV/0!\n2\n", "1:1: '#DIV/0!' is not a number"},
      {"1.#INF 2\n3 4\n", "1:1: '1.#INF' is not a number"},
      {"1.5,2\nTotal,2\n", "2:1: 'Total' is not a number"},
      {"1.5,2\n3 4,5\n", "2:1: '3 4' is not a number"},
      {"1.5,2\n3,\"4\n", "2:3: '\"4' is not a number"},
      {"name,v\na,1\nb,2\n", "2:1: 'a' is not a number"},
      {"x,y,z\n1.5,2,\n3,4,\n", "2:1: this row has 2 values, but the header on line 1 names 3 columns"},
      {"x,y\n1,5,2,5\n", "2:1: this row has 4 values, but the header on line 1 names 2 columns"},
      {"", "'d.csv' holds no numbers"},
      {"x,y\n", "1:1: 'x' is not a number"},
  });
  CHECK(table(std::string("\xff\xfe"
                          "1\0,\0",
                          6))
            .starts_with("'d.csv' is not UTF-8 text"));
  CHECK(read_back("d.csv", "1\n").ends_with("give the memory a 'type'"));
}

TEST_CASE("a slip in the first row does not pass for a header") {
  check_tables({
      {"1.5,2x\n3,4\n", "1:5: '2x' is not a number"},
      {"1.5,2x\n3,4\n", "1:5: '2x' is not a number", "double", Shape{2}},
      {"x,y\nl.5,2\n3,4\n", "2:1: 'l.5' is not a number"},
      {"abc,2\n3,4\n", "1:1: 'abc' is not a number"},
      {"abc,2\n\n3,4\n\n5,6\n", "1:1: 'abc' is not a number"},
      {"x\nabout 1.5\n2\n", "2:1: 'about' is not a number"},
      {"x\n１．５\n2\n", "2:1: '１．５' is not a number"},
      {"Title\n\"\"\nx\n2\n", "double [1]: 2"},
      {"O.5\n2\n", "1:1: 'O.5' is not a number"},
      {"1..5\n2\n", "1:1: '1..5' is not a number"},
      {"1.5.2\n3.5,4\n", "1:1: '1.5.2' is not a number"},
      {"NA,NA\n3.5,4\n", "1:1: 'NA' is not a number"},
      {"1\nx\n2\n", "2:1: 'x' is not a number"},
      {"Run 7\n1 2\n", "1:1: 'Run' is not a number"},
      {"Run 7\n1 2\n", "double [2]: 1 2", "double", Shape{2}},
  });
}

TEST_CASE("what strtod reads and Fortran writes is a number, also in the first row") {
  check_tables({
      {"-nan(ind)\n2\n", "double [2]: nan 2"},
      {"nan(snan),NaN(0x7ff)\n+INF,2.5\n", "float [2, 2]: nan nan inf 2.5", "float"},
      {"0x1.8p1 -0X.8P-1 0x1d 0x1p-1074\n", "double [4]: 3 -0.25 29 5e-324"},
      {"0x1.8p1 0xe 0xffffffffffffffff\n", "ulong [3]: 3 14 18446744073709551615", "ulong"},
      {"0x1.8p0\n", "1:1: '0x1.8p0' does not fit uchar (whole numbers from 0 to 255)", "uchar"},
      {"0.25-103\n-1.5+200\n1.5D-103\n", "double [3]: 2.5e-104 -1.5e+200 1.5e-103"},
      {"0,25-103;1\n", "double [2]: 2.5e-104 1"},
      {"1\n555-123\n", "2:1: '555-123' is not a number"},
      {"1\n0.5-12\n", "2:1: '0.5-12' is not a number"},
      {"1\n0.5-012\n", "2:1: '0.5-012' is not a number"},
      {"1.#QNAN\n2\n", "1:1: '1.#QNAN' is not a number"},
  });
}

TEST_CASE("a NaN in a table is never poison") {
  const Scratch scratch;
  const auto file =
      open_data_file({scratch.write("d.csv", "nan(0x5680000000000)"), FileFormat::table, Scalar::f64});
  CHECK(load_value(Scalar::f64, elements_of(*file).data()) == Number::of_real(plain_nan));
}

TEST_CASE("a cell of asterisks is an error, but a title may have some") {
  check_tables({
      {"********\n2\n3\n", "1:1: '********' is not a number"},
      {"********\n2\n3\n", "1:1: '********' is not a number", "double", Shape{2}},
      {"x\n********\n\n3\n", "2:1: '********' is not a number"},
      {"****,****\n1.5,2\n", "1:1: '****' is not a number"},
      {"******** 3.0\n 1.0 2.0 3.0\n", "1:1: '********' is not a number"},
      {"1.5 2\n3 ****\n", "2:3: '****' is not a number"},
      {"*** Results ***\n1.5 2\n", "double [2]: 1.5 2"},
      {"********\nx y\n1.5 2\n", "double [2]: 1.5 2"},
  });
}

TEST_CASE("an ambiguous table is refused, and its shape or type can settle it") {
  const char* const lone = "1:1: '1,5' could be one number with a decimal comma, or two numbers";
  check_tables({
      {"1,5\n2,5\n", lone},
      {"1,5\n2\n", lone},
      {"1,5\n2,5\n", lone, "double", Shape{2}},
      {"1,5;\n2,5;\n", lone},
      {"1,5\n2,5\n", "double [2, 2]: 1 5 2 5", "double", Shape{2, 2}},
      {"1,5\n2,5\n", "int [2, 2]: 1 5 2 5", "int"},
      {"1,5\n2,5\n", "float2 [2]: 1 5 2 5", "float2"},
      {"x,y\n1,5\n2,5\n", "double [2, 2]: 1 5 2 5"},
      {"sep=,\n1,5\n2,5\n", "double [2, 2]: 1 5 2 5"},
      {"sep=;\n1,5\n2\n", "double [2]: 1.5 2"},
      {"1,000\n2,500\n", "1:1: '1,000' could be one number with a decimal comma, or two numbers", "int"},
      {"2,500.5\n1,050.5\n",
       "2:1: '1,050.5' could be one number with commas between its thousands, or several"},
      {"price\n1,000,000\n",
       "2:1: '1,000,000' could be one number with commas between its thousands, or several", "int"},
      {"1,050.5\n2,500.5\n", "double [2, 2]: 1 50.5 2 500.5", "double", Shape{2, 2}},
      {"2024,001,012\n2024,002,013\n", "int [2, 3]: 2024 1 12 2024 2 13", "int"},
      {"1,150.5\n2,500.5\n", "double [2, 2]: 1 150.5 2 500.5"},
      {"1,050.5\n2,7.5\n", "double [2, 2]: 1 50.5 2 7.5"},
      {"1.5,2\n####,3\n", "2:1: '####' is not a number"},
      {"####,,\n### 2 rows\n1.5,2\n3,4\n", "double [2, 2]: 1.5 2 3 4"},
      {"1.234;2\n", "1:1: '1.234' is ambiguous: its mark could start decimals or separate thousands"},
      {"2,5;1.234\n", "1:5: '1.234' is ambiguous: its mark could start decimals or separate thousands"},
      {"\"1,234\",2\n", "1:2: '1,234' is ambiguous: its mark could start decimals or separate thousands"},
      {"1,234\t2\n", "1:1: '1,234' is ambiguous: its mark could start decimals or separate thousands"},
      {"1,000;2\n", "1:1: '1,000' is ambiguous: its mark could start decimals or separate thousands", "int"},
      {"1\t2\n4.000\t5\n", "2:1: '4.000' is ambiguous: its mark could start decimals or separate thousands"},
      {"1\t2.000\n4\t5.125\n", "double [2, 2]: 1 2 4 5.125"},
      {"1\t2\n4\t5.125\n", "double [2, 2]: 1 2 4 5.125"},
      {"4.000;1.234,5;1,125\n", "double [3]: 4000 1234.5 1.125"},
      {"\"4,000\",\"1,234,567\"\n", "int [2]: 4000 1234567", "int"},
      {"1.234;2.5\n", "double [2]: 1.234 2.5"},
      {"1,234;2\n", "double [2]: 1.234 2"},
      {"1.234,2\n", "double [2]: 1.234 2"},
      {"1.234,5;1.234.567;1 234,5;1'234\n", "double [4]: 1234.5 1234567 1234.5 1234"},
      {"\"1,234.5\",\"1,234,567\"\n", "double [2]: 1234.5 1234567"},
      {"1 234\t5\n", "double [2]: 1234 5"},
      {",x\n0,1.5\n7,2\n",
       "3:1: the first column has no name in the header, yet it does not just number the rows"},
      {"0,1,2\n.5,.5,.5\n",
       "1:1: this row could be values, or the column numbers that pandas writes as a header"},
      {"0,1,2\n3,4,5\n", "double [2, 3]: 0 1 2 3 4 5"},
      {"y,x\n1,2\n", "1:1: the column 'y' would be read into 'x' of float2", "float2"},
  });
}

TEST_CASE("a table's integers are exact and its reals are rounded once") {
  check_tables({
      {"9007199254740993 -9223372036854775808 9.007199254740993e15 0x7f -0.0 1.000e+02",
       "long [6]: 9007199254740993 -9223372036854775808 9007199254740993 127 0 100", "long"},
      {"18446744073709551615", "ulong [1]: 18446744073709551615", "ulong"},
      {"1.00000005960464477539062500001 1e-50 1e-45", "float [3]: 1.0000001 0 1e-45", "float"},
      {"NaN -Infinity inf 1e-999999999999999999999 5e-324 -0", "double [6]: nan -inf inf 0 5e-324 -0"},
      {"1 256", "1:3: '256' does not fit uchar (whole numbers from 0 to 255)", "uchar"},
      {"-1", "1:1: '-1' does not fit uchar (whole numbers from 0 to 255)", "uchar"},
      {"1.00000000000000000001",
       "1:1: '1.00000000000000000001' does not fit uchar (whole numbers from 0 to 255)", "uchar"},
      {"nan", "1:1: 'nan' does not fit uchar (whole numbers from 0 to 255)", "uchar"},
      {"1e39", "1:1: '1e39' does not fit float (up to 3.4028235e+38)", "float"},
      {"1e999", "1:1: '1e999' does not fit double (up to 1.8e+308)"},
  });
  CHECK(table("-9223372036854775809", "long").starts_with("1:1: '-9223372036854775809' does not fit long"));
  CHECK(table("2e19", "ulong").starts_with("1:1: '2e19' does not fit ulong"));
}

TEST_CASE("a table's rows must follow the shape") {
  const char* const text = "1 2 3\n4 5 6\n";
  check_tables({
      {text, "int [6]: 1 2 3 4 5 6", "int", Shape{6}},
      {text, "int [2, 1, 3]: 1 2 3 4 5 6", "int", Shape{2, 1, 3}},
      {text, "int3 [2]: 1 2 3 4 5 6", "int3"},
      {text, "'d.csv' has 2 rows of 3 values, but shape [3, 2] of int has rows of 2", "int", Shape{3, 2}},
      {text, "'d.csv' has 2 rows of 3 values, but shape [5] of int takes 5 in all", "int", Shape{5}},
      {text, "'d.csv' has 2 rows of 3 values, but each int2 takes 2", "int2"},
      {"1\n2\n3\n4\n", "int [2, 2]: 1 2 3 4", "int", Shape{2, 2}},
      {"", "int [0]:", "int", Shape{0}},
  });
}

}  // namespace
}  // namespace clpipe::core
