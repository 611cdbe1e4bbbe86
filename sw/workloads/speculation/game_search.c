// Four in a row against itself, by alpha-beta search. The argument is the number of moves.
#include "common.h"

enum { COLUMNS = 7, ROWS = 6, DEPTH = 3, WIN = 100000 };

static signed char board[COLUMNS][ROWS];  // 1 or -1 for a player's piece
static int heights[COLUMNS], visits;

static int line_score(int column, int row, int across, int up) {
  static const int worth[] = {0, 1, 8, 50, WIN};
  int counts[3] = {0};
  for (int i = 0; i < 4; i++) counts[1 + board[column + i * across][row + i * up]]++;
  return counts[0] && counts[2] ? 0 : worth[counts[2]] - worth[counts[0]];
}

static int evaluate(void) {
  int score = 0;
  for (int column = 0; column < COLUMNS; column++) {
    for (int row = 0; row < ROWS; row++) {
      if (row + 4 <= ROWS) score += line_score(column, row, 0, 1);
      if (column + 4 > COLUMNS) continue;
      score += line_score(column, row, 1, 0) + line_score(column, row, 1, row + 4 <= ROWS ? 1 : -1);
    }
  }
  return score;
}

static int search(int depth, int player, int alpha, int beta, int *best_column) {
  static const int order[COLUMNS] = {3, 2, 4, 1, 5, 0, 6};
  visits++;
  if (depth == 0) return player * evaluate();
  for (int i = 0; i < COLUMNS && alpha < beta; i++) {
    int column = order[i], reply = 0;
    if (heights[column] == ROWS) continue;
    board[column][heights[column]++] = (signed char)player;
    int score = -search(depth - 1, -player, -beta, -alpha, &reply);
    board[column][--heights[column]] = 0;
    if (score <= alpha) continue;
    alpha = score;
    *best_column = column;
  }
  return alpha;
}

int main(int count, char **arguments) {
  int moves = size_argument(count, arguments, 6, 30);
  for (int move = 0, player = 1; move < moves; move++, player = -player) {
    int column = 0;
    while (heights[column] == ROWS) column++;
    search(DEPTH, player, -100 * WIN, 100 * WIN, &column);
    board[column][heights[column]++] = (signed char)player;
    printf("%d", column);
  }
  printf(" after %d positions\n", visits);
}
