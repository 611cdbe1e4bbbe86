// Threads move money between two accounts, holding both their spin locks. They take the lower account's first, which
// rules out deadlock. Arguments: transfers, accounts. Fewer accounts mean more contention.
#include "../common/workload.cuh"
#include "locks.cuh"

struct Account {
  unsigned lock;
  int balance;
};

struct Transfer {
  unsigned from, to;
  int amount;
};

__host__ __device__ Transfer transfer_numbered(unsigned number, unsigned accounts) {
  const unsigned from = scramble(2 * number) % accounts, distance = 1 + scramble(2 * number + 1) % (accounts - 1);
  return {from, (from + distance) % accounts, static_cast<int>(number % 100)};
}

__device__ void add_to(Account &account, int amount) {
  account.balance = *static_cast<volatile int *>(&account.balance) + amount;
}

__device__ void move_money(Account *accounts, Transfer transfer) {
  unsigned *first = &accounts[min(transfer.from, transfer.to)].lock;
  unsigned *second = &accounts[max(transfer.from, transfer.to)].lock;
  for (unsigned held = 0; held < 2;) {
    held += try_lock(held ? second : first);
    if (held < 2) continue;
    add_to(accounts[transfer.from], -transfer.amount);
    add_to(accounts[transfer.to], transfer.amount);
    __threadfence();
    unlock(second);
    unlock(first);
  }
}

__global__ void transfer_all(Account *accounts, unsigned account_count, unsigned transfers) {
  for (unsigned number = thread_number(); number < transfers; number += gridDim.x * blockDim.x) {
    move_money(accounts, transfer_numbered(number, account_count));
  }
}

int main(int argc, char **argv) {
  const unsigned transfers = count_argument(argc, argv, 1, 2048);
  const unsigned account_count = count_argument(argc, argv, 2, 65536, 2);
  std::vector<Account> expected(account_count);
  Account *gpu_accounts = upload(expected);
  transfer_all<<<LOCKING_BLOCKS, LOCKING_THREADS>>>(gpu_accounts, account_count, transfers);

  for (unsigned number = 0; number < transfers; number++) {
    const Transfer transfer = transfer_numbered(number, account_count);
    expected[transfer.from].balance -= transfer.amount;
    expected[transfer.to].balance += transfer.amount;
  }
  const std::vector<Account> accounts = download(gpu_accounts, account_count);
  bool passed = true;
  for (unsigned account = 0; account < account_count; account++) {
    passed &= accounts[account].balance == expected[account].balance && !accounts[account].lock;
  }
  return report("bank", transfers, passed);
}
