// A C++ host that keeps a struct for each cell, in double precision, with its own list of species.
#include <aimaci.h>

#include <array>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <vector>

namespace {

constexpr std::array names{
    "O3",        "SULF",      "HNO3",      "NH3",       "so4_a01", "so4_a02", "so4_a03", "so4_a04", "no3_a01",
    "no3_a02",   "no3_a03",   "no3_a04",   "nh4_a01",   "nh4_a02", "nh4_a03", "nh4_a04", "num_a01", "num_a02",
    "num_a03",   "num_a04",   "water_a01", "water_a02", "water_a03", "water_a04"};
enum { O3 = 0, HNO3 = 2, NH3 = 3, SO4_A02 = 5, NO3_A02 = 9, NH4_A02 = 13, NUM_A02 = 17 };

struct Cell {
  double temperature, pressure = 101325, density = 1.25, vapour = 0.003;
  std::array<double, names.size()> species{};
};

void check(int32_t status) {
  if (status != AIMACI_OK) throw std::runtime_error(aimaci_last_error());
}

aimaci_tile tile_of(std::vector<Cell> &cells) {
  Cell &first = cells.front();
  aimaci_tile tile{};
  tile.real_size = sizeof(double);
  tile.extent[0] = cells.size();
  tile.extent[1] = tile.extent[2] = 1;
  tile.met[0] = {&first.temperature, {sizeof(Cell)}};
  tile.met[1] = {&first.pressure, {sizeof(Cell)}};
  tile.met[2] = {&first.density, {sizeof(Cell)}};
  tile.met[3] = {&first.vapour, {sizeof(Cell)}};
  tile.species = first.species.data();
  tile.stride[0] = sizeof(Cell);
  tile.species_stride = sizeof(double);
  tile.n_species = names.size();
  return tile;
}

}  // namespace

int main() {
  std::vector<Cell> cells{{275}, {290}, {305}};
  for (Cell &cell : cells) {
    cell.species[O3] = 0.04;
    cell.species[HNO3] = 0.002;
    cell.species[NH3] = 0.005;
    cell.species[SO4_A02] = 4;
    cell.species[NH4_A02] = 1.5;
    cell.species[NUM_A02] = 3e8;
  }

  aimaci_scheme *new_scheme;
  check(aimaci_init(nullptr, &new_scheme));
  const std::unique_ptr<aimaci_scheme, decltype(&aimaci_free)> scheme(new_scheme, aimaci_free);
  aimaci_species_map *new_map;
  check(aimaci_species_map_init(names.data(), names.size(), nullptr, 0, &new_map));
  const std::unique_ptr<aimaci_species_map, decltype(&aimaci_species_map_free)> map(new_map, aimaci_species_map_free);

  const aimaci_tile tile = tile_of(cells);
  check(aimaci_step_tile(scheme.get(), map.get(), &tile, 3600, nullptr));

  for (const Cell &cell : cells) std::printf("%.0f K: no3_a02 %5.2f ug/kg\n", cell.temperature, cell.species[NO3_A02]);
  const bool cold_air_holds_more = cells.front().species[NO3_A02] > 1 + cells.back().species[NO3_A02];
  return cold_air_holds_more && cells.front().species[O3] == 0.04 ? 0 : 1;
}
