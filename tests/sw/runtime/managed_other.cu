// A variable that managed.cu uses too, on both sides.
__managed__ int in_other_file = 5;

__global__ void double_other_files() { in_other_file *= 2; }
