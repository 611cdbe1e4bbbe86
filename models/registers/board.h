// The host's physical address map and interrupt lines. CLINT, PLIC, UART and RAM sit where QEMU's `virt` has them.
#pragma once

#define BOARD_CLINT_BASE 0x02000000
#define BOARD_CLINT_BYTES 0x10000
#define BOARD_PLIC_BASE 0x0c000000
#define BOARD_PLIC_BYTES 0x600000
#define BOARD_UART_BASE 0x10000000
#define BOARD_UART_BYTES 0x100
#define BOARD_NVME_BASE 0x40000000  // the registers of nvme.h
#define BOARD_NVME_BYTES 0x4000
#define BOARD_RAM_BASE 0x80000000

// The GPU's registers, and above them the aperture onto its memory. The range lies above the largest RAM.
#define BOARD_GPU_BASE 0x2000000000
#define BOARD_GPU_BYTES 0x2000000000

#define BOARD_UART_INTERRUPT 10
#define BOARD_GPU_INTERRUPT 32
#define BOARD_NVME_INTERRUPT 33

// The rate of the CLINT's mtime and of the `time` CSR.
#define BOARD_TIMER_HERTZ 1000000000
