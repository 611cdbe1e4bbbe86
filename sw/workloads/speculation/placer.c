// Places cells on a grid by simulated annealing, for the least wire. The argument is the number of moves at each
// temperature.
#include "common.h"

enum { SIDE = 24, CELLS = SIDE * SIDE, NETS = 500, MOST_PINS = 6, MOST_NETS_OF_CELL = 16, TEMPERATURES = 8 };

static struct cell {
  int x, y, net_count, nets[MOST_NETS_OF_CELL];
} cells[CELLS];

static struct net {
  int length, pin_count, pins[MOST_PINS];
} nets[NETS];

static void make_circuit(void) {
  for (int i = 0; i < CELLS; i++) cells[i] = (struct cell){.x = i * 7 % SIDE, .y = i * 7 / SIDE % SIDE};
  for (int i = 0; i < NETS; i++) {
    for (uint32_t pins = 2 + random_below(MOST_PINS - 1); pins; pins--) {
      int index = (i + (int)random_below(40)) % CELLS;
      if (cells[index].net_count == MOST_NETS_OF_CELL) continue;
      cells[index].nets[cells[index].net_count++] = i;
      nets[i].pins[nets[i].pin_count++] = index;
    }
  }
}

// Half the perimeter of the net's box, were two cells to change places.
static int length_after_swap(const struct net *net, int a, int b) {
  int left = SIDE, right = 0, top = SIDE, bottom = 0;
  for (int i = 0; i < net->pin_count; i++) {
    int pin = net->pins[i];
    const struct cell *place = &cells[pin == a ? b : pin == b ? a : pin];
    if (place->x < left) left = place->x;
    if (place->x > right) right = place->x;
    if (place->y < top) top = place->y;
    if (place->y > bottom) bottom = place->y;
  }
  return right - left + bottom - top;
}

static int growth_at(int cell, int a, int b) {
  int growth = 0;
  for (int i = 0; i < cells[cell].net_count; i++) {
    const struct net *net = &nets[cells[cell].nets[i]];
    growth += length_after_swap(net, a, b) - net->length;
  }
  return growth;
}

static void measure_nets_of(const struct cell *cell) {
  for (int i = 0; i < cell->net_count; i++) nets[cell->nets[i]].length = length_after_swap(&nets[cell->nets[i]], 0, 0);
}

static int try_move(int temperature) {
  int a = (int)random_below(CELLS), b = (int)random_below(CELLS), growth = growth_at(a, a, b) + growth_at(b, a, b);
  // Each `temperature` of growth halves the chance.
  if (growth > 0 && (growth / temperature > 8 || random_below(512) >= 256U >> growth / temperature)) return 0;
  const int x = cells[a].x, y = cells[a].y;
  cells[a].x = cells[b].x;
  cells[a].y = cells[b].y;
  cells[b].x = x;
  cells[b].y = y;
  measure_nets_of(&cells[a]);
  measure_nets_of(&cells[b]);
  return 1;
}

int main(int count, char **arguments) {
  int moves = size_argument(count, arguments, 400, 1000000), accepted = 0, length = 0;
  make_circuit();
  for (int i = 0; i < CELLS; i++) measure_nets_of(&cells[i]);
  for (int temperature = TEMPERATURES; temperature > 0; temperature--) {
    for (int move = 0; move < moves; move++) accepted += try_move((temperature + 1) / 2);
  }
  for (int i = 0; i < NETS; i++) length += nets[i].length;
  printf("%d moves accepted, length %d\n", accepted, length);
}
