#pragma once

// The ports of <heddle/ports.h> and all that they carry, as data for the generators.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "heddle/bundle.h"

namespace heddle {

struct CatalogPort {
  std::string_view name;
  bool is_output = false, is_stream = false;
  unsigned slots = 1;
  const Layout* bundle = nullptr;
};

struct CatalogBlock {
  std::string_view name;
  std::string_view declaration;  // the struct in <heddle/ports.h>
  std::vector<CatalogPort> ports;
};

struct CatalogEnum {
  std::string name;
  std::span<const std::string_view> value_names;
};

struct PortCatalog {
  std::vector<CatalogBlock> blocks;
  std::vector<const Layout*> bundles;  // each after those that it holds
  std::vector<CatalogEnum> enums;

  // Null if the field is no enum.
  const CatalogEnum* enum_of(const Field& field) const;
};

const PortCatalog& port_catalog();

}  // namespace heddle
