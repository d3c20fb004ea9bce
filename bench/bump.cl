__kernel void bump(__global uint* a) { a[get_global_id(0)] += 1; }
