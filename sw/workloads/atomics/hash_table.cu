// Threads insert keys into a chained hash table with a spin lock for each bucket.
// Arguments: keys, buckets. Fewer buckets mean more contention.
#include "../common/workload.cuh"
#include "locks.cuh"

struct Bucket {
  unsigned lock, first;
};

// Entries are numbered from 1, so that 0 ends a chain.
struct Entry {
  unsigned key, next;
};

__device__ void insert(Bucket &bucket, Entry *entries, unsigned entry) {
  for (bool inserted = false; !inserted;) {
    inserted = try_lock(&bucket.lock);
    if (!inserted) continue;
    entries[entry].next = *static_cast<volatile unsigned *>(&bucket.first);
    bucket.first = entry;
    __threadfence();
    unlock(&bucket.lock);
  }
}

__global__ void insert_all(Bucket *buckets, unsigned bucket_count, Entry *entries, unsigned keys) {
  for (unsigned entry = thread_number() + 1; entry <= keys; entry += gridDim.x * blockDim.x) {
    entries[entry].key = scramble(entry);
    insert(buckets[scramble(entry) % bucket_count], entries, entry);
  }
}

int main(int argc, char **argv) {
  const unsigned keys = count_argument(argc, argv, 1, 4096), bucket_count = count_argument(argc, argv, 2, 65536);
  Bucket *gpu_buckets = upload(std::vector<Bucket>(bucket_count));
  Entry *gpu_entries = upload(std::vector<Entry>(keys + 1));
  insert_all<<<LOCKING_BLOCKS, LOCKING_THREADS>>>(gpu_buckets, bucket_count, gpu_entries, keys);

  const std::vector<Bucket> buckets = download(gpu_buckets, bucket_count);
  const std::vector<Entry> entries = download(gpu_entries, keys + 1);
  unsigned found = 0;
  bool misplaced = false;
  for (unsigned bucket = 0; bucket < bucket_count; bucket++) {
    for (unsigned entry = buckets[bucket].first; entry && found <= keys; entry = entries[entry].next) {
      misplaced |= entries[entry].key != scramble(entry) || entries[entry].key % bucket_count != bucket;
      found++;
    }
  }
  return report("hash_table", keys, found == keys && !misplaced);
}
