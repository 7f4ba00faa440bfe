/* Kernels that end or hang a process. Each runs as one work-item, and takes three numbers. */

kernel void divide(global int *numbers)
{
    numbers[2] = numbers[0] / numbers[1];
}

/* On a 64-bit processor the address lies outside every process. */
kernel void stray(global int *numbers)
{
    numbers[(long)numbers[0] << 50] = 1;
}

kernel void endless(volatile global int *numbers)
{
    while (numbers[0] != 0)
        numbers[2] = 1;
}
