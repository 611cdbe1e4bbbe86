/* The image starts at BOARD_RAM_BASE. The cores' stacks follow it, and then the frames. */
ENTRY(reset)

SECTIONS {
  . = 0x80000000;
  .text : { *(.text.reset) *(.text .text.*) }
  .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
  . = ALIGN(4096);
  .data : { *(.data .data.* .sdata .sdata.*) }
  .bss : { *(.sbss .sbss.* .bss .bss.*) }
  . = ALIGN(4096);
  image_end = .;
}
