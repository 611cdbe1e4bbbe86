// Numbers files in the order in which the guest asks about them, in place of the host's inode numbers.
#include <search.h>
#include <stdlib.h>

#include "models/common/allocate.h"
#include "models/semihosting/state.h"

struct identity {
  dev_t device;
  ino_t inode;
  uint64_t number;
};

static int compare(const void *left, const void *right) {
  const struct identity *a = left, *b = right;
  if (a->device != b->device) return a->device < b->device ? -1 : 1;
  return (a->inode > b->inode) - (a->inode < b->inode);
}

static struct identity *find(const struct semihosting *state, const struct stat *file) {
  struct identity key = {.device = file->st_dev, .inode = file->st_ino};
  struct identity *const *node = (struct identity *const *)tfind(&key, &state->identities, compare);
  return node ? *node : NULL;
}

struct semihosting_status identity_describe(struct semihosting *state, const struct stat *file) {
  struct semihosting_status status = {
      .mode = file->st_mode,
      .bytes = S_ISREG(file->st_mode) || S_ISLNK(file->st_mode) ? (uint64_t)file->st_size : 0,
  };
  if (!file->st_nlink) return status;  // removed, and so not worth a number that the next file might inherit

  struct identity *identity = find(state, file);
  if (!identity) {
    identity = allocate(1, sizeof *identity);
    *identity = (struct identity){file->st_dev, file->st_ino, ++state->identity_count};
    if (!tsearch(identity, &state->identities, compare)) out_of_memory(sizeof *identity);
  }
  status.identity = identity->number;
  return status;
}

void identity_forget(struct semihosting *state, const struct stat *file) {
  struct identity *identity = find(state, file);
  if (!identity || (file->st_nlink > 1 && !S_ISDIR(file->st_mode))) return;
  tdelete(identity, &state->identities, compare);
  free(identity);
}
