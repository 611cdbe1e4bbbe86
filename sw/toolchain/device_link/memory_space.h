// Which memory a pointer leads to, where its origin shows that. LLVM sees one address space, and cannot tell.
#pragma once

#include <llvm-c/Core.h>

enum memory_space { SPACE_UNKNOWN, SPACE_GLOBAL, SPACE_SHARED, SPACE_STACK, SPACE_ARGUMENTS, SPACE_CONSTANT };

// For use once shared variables have their addresses, and while kernels' entries are the only external functions.
enum memory_space memory_space_of(LLVMValueRef pointer);
