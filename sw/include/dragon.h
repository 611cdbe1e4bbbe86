/* DRAGON: files as memory that the host and the GPU share, however large. The functions, flags and errors are those
 * of the library by Markthub, Belviranli, Lee, Vetter and Matsuoka (SC18). docs/dragon.md describes them. */
#pragma once

#include <stdio.h>

#define D_F_READ 0x01       /* the file's contents are wanted */
#define D_F_WRITE 0x02      /* changes go to the file */
#define D_F_CREATE 0x04     /* make the file, or empty it */
#define D_F_DONTTRASH 0x08  /* has no effect */
#define D_F_VOLATILE 0x10   /* scratch: starts as zeros, and reaches the file only when memory is short */
#define D_F_USEHOSTBUF 0x20 /* changes stay in host memory until it is short, or until they are flushed */

#define D_READ D_F_READ
#define D_WRITE D_F_WRITE
#define D_CREATE D_F_CREATE
#define D_VOLATILE D_F_VOLATILE

typedef enum {
  D_OK = 0,
  D_ERR_FILE = 1,   /* the file could not be opened, resized, read or written */
  D_ERR_IOCTL = 2,  /* the driver does not know the request */
  D_ERR_UVM = 3,    /* no GPU, no room for the mapping, or a kernel has faulted */
  D_ERR_INTVAL = 4, /* an argument is wrong */
  D_ERR_MEM = 5,
  D_ERR_NOT_IMPLEMENTED = 6
} dragonError_t;

#ifdef __cplusplus
extern "C" {
#endif

/* Maps the first `size` bytes of a file. */
dragonError_t dragon_map(const char *filename, size_t size, unsigned short flags, void **addr);

/* These take the address that dragon_map gave. They wait for the GPU's work, and then write and sync the changes of a
 * mapping that is not volatile. */
dragonError_t dragon_flush(void *addr);
dragonError_t dragon_sync(void *addr); /* the same as dragon_flush */
dragonError_t dragon_remap(void *addr, unsigned short flags);
dragonError_t dragon_unmap(void *addr); /* the mapping is gone even if this fails */

/* Both return D_ERR_NOT_IMPLEMENTED, as in the published library. */
dragonError_t dragon_trash_set_num_blocks(unsigned long nrblocks);
dragonError_t dragon_trash_set_num_reserved_sys_cache_pages(unsigned long nrpages);

#ifdef __cplusplus
}
#endif
