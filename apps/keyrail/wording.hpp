// Quantities and sets of dtypes, as the listings write them.
#pragma once

#include <keyrail/detail/json_writer.hpp>
#include <keyrail/dtype.hpp>

namespace keyrail::cli {

/// "1.25 ms" or "310 µs".
std::string readable_time(double ms);
/// "512 B", "3 KiB", "16 GiB". A dash for 0, which stands for an unknown size.
std::string readable_size(uint64_t bytes);
/// "1 kernel" or "2 kernels".
std::string counted(size_t count, std::string_view noun);

/// "all", "real", or such as "bool, integer, float32".
std::string readable_dtypes(kr_dtype_set dtypes);
/// The name of each.
Json dtypes_as_json(kr_dtype_set dtypes);
Json texts_as_json(const std::vector<std::string>& texts);

}  // namespace keyrail::cli
