// Empty kernels, with and without clusters. Nsight Compute records their cycles.
extern "C" __global__ void unclustered() {}
extern "C" __global__ void __cluster_dims__(1) clusters_of_1() {}
extern "C" __global__ void __cluster_dims__(2) clusters_of_2() {}
extern "C" __global__ void __cluster_dims__(4) clusters_of_4() {}
extern "C" __global__ void __cluster_dims__(8) clusters_of_8() {}
